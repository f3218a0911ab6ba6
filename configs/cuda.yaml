version: 1
description: Any payload, as kernels for NVIDIA GPUs.

params:
  chip: {default: sm_80, help: The GPU's architecture.}
  fixed_tiles:
    default: 0
    implied_by: [tile_m, tile_n, tile_k, thread_m, thread_n]
    help: 1 to use tile_m to thread_n, as setting any of them implies; 0 to choose all five from the shape.
  tile_m: {default: 128, options: [0, 32, 64, 128], help: Rows of a block's tile; 0 suits the shape.}
  tile_n: {default: 64, options: [0, 32, 64, 128], help: Columns of a block's tile; 0 suits the shape.}
  tile_k: {default: 16, options: [0, 8, 16, 32], help: Depth of the tiles in shared memory; 0 suits the tile.}
  thread_m: {default: 8, options: [0, 4, 8], help: Rows of a thread's register tile; 0 suits the tile.}
  thread_n: {default: 4, options: [0, 4, 8], help: Columns of a thread's register tile; 0 suits the tile.}
  tensor_cores: {default: 1, help: "1 to use them for f16, bf16 and i8 from sm_80 on; 0 not to."}
  tf32: {default: 0, help: "1 to use them for f32 too, whose factors then keep 10 bits after the point."}
  mma_tile_m: {default: 0, options: [0, 64, 128, 256], help: tile_m for tensor cores.}
  mma_tile_n: {default: 0, options: [0, 64, 128, 256], help: tile_n for tensor cores.}
  mma_tile_k: {default: 0, options: [0, 32, 64], help: tile_k for tensor cores.}
  mma_warp_m: {default: 0, options: [0, 32, 64], help: Rows of a warp's tile; 0 suits the tile.}
  mma_warp_n: {default: 0, options: [0, 32, 64], help: Columns of a warp's tile; 0 suits the tile.}
  mma_stages: {default: 4, options: [2, 3, 4, 5], help: Slabs in shared memory for tensor cores.}
  wgmma: {default: 1, help: 1 to use wgmma and TMA for f16 and bf16 on sm_90a; 0 for mma.sync.}
  wgmma_tile_m: {default: 0, options: [0, 64, 128, 256], help: tile_m for wgmma.}
  wgmma_tile_n: {default: 0, options: [0, 64, 128, 256], help: tile_n for wgmma.}
  wgmma_stages: {default: 6, options: [3, 4, 6, 8], help: "Slabs in shared memory for wgmma, if so many fit."}
  wgmma_producer: {default: 1, options: [0, 1], help: 1 for a warpgroup that only starts the copies.}
  wgmma_blocks: {default: 132, options: [0, 114, 128, 132], help: "Persistent blocks, best one for each multiprocessor; 0 for a block for each tile."}
  wgmma_cluster: {default: 2, options: [1, 2, 4], help: Blocks that share their copies of the right factor.}
  wgmma_parity: {default: 1, help: "1 to wait at barriers by parity; 0 by tokens, without clusters."}
  shared_bytes: {default: 101376, help: "The most shared memory for a block, if the chip has it."}
  threads: {default: 256, options: [128, 256, 512], help: Threads of a block outside contractions.}
  min_blocks: {default: 1024, options: [512, 1024, 2048], help: Blocks that a deep reduction is cut to fill.}
  vector_bytes: {default: 16, options: [8, 16], help: The widest access to memory.}
  warp_size: {default: 32, help: Threads that shuffle among themselves; 0 for none.}

pipeline:
  - include: stages/gpu.yaml
  - name: nvvm
    passes: >-
      gpu.module(graft-prepare-vectors,convert-scf-to-cf,graft-prepare-nvvm,convert-nvgpu-to-nvvm,
      convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv},
      convert-vector-to-llvm,convert-math-to-llvm,convert-complex-to-llvm,convert-arith-to-llvm,
      convert-ub-to-llvm,graft-canonicalize,cse,reconcile-unrealized-casts)

target: {kind: cuda, chip: "${chip}"}
emit: cubin
