version: 1
description: Any payload, as kernels for AMD GPUs.

params:
  chip: {default: gfx90a, help: The GPU's architecture.}
  tile_m: {default: 0, options: [0, 32, 64, 128], help: Rows of a block's tile; 0 suits the shape.}
  tile_n: {default: 0, options: [0, 32, 64, 128], help: Columns of a block's tile; 0 suits the shape.}
  tile_k: {default: 0, options: [0, 8, 16, 32], help: Depth of the tiles in shared memory; 0 suits the tile.}
  thread_m: {default: 0, options: [0, 4, 8], help: Rows of a thread's register tile; 0 suits the tile.}
  thread_n: {default: 0, options: [0, 4, 8], help: Columns of a thread's register tile; 0 suits the tile.}
  shared_bytes: {default: 65536, help: The most shared memory (LDS) for a block.}
  threads: {default: 256, options: [128, 256, 512], help: Threads of a block outside contractions.}
  min_blocks: {default: 1024, options: [512, 1024, 2048], help: Blocks that a deep reduction is cut to fill.}
  max_blocks: {default: 4194303, help: The most blocks of a launch. AMD counts a grid's threads in 32 bits.}
  vector_bytes: {default: 16, options: [8, 16], help: The widest access to memory.}
  warp_size: {default: 32, help: Threads that shuffle among themselves; 0 for none.}

pipeline:
  - include: stages/gpu.yaml
  # With `math` allowed, its ops would become intrinsics that AMD lacks, not calls of the device libraries.
  - name: rocdl
    passes: >-
      gpu.module(graft-prepare-vectors,graft-prepare-rocdl,convert-scf-to-cf,
      convert-gpu-to-rocdl{chipset=${chip} use-bare-ptr-memref-call-conv runtime=HIP
                           allowed-dialects=arith,cf,complex,func,index,memref,ub,vector},
      convert-vector-to-llvm,convert-math-to-llvm,convert-arith-to-llvm,convert-ub-to-llvm,graft-canonicalize,cse,
      reconcile-unrealized-casts)

target: {kind: rocm, chip: "${chip}"}
emit: hsaco
