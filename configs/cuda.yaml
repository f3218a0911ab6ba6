version: 1
description: Any payload, as kernels for NVIDIA GPUs.

params:
  chip: {default: sm_80, help: The GPU's architecture.}
  tile_m: {default: 128, options: [32, 64, 128], help: Rows of a block's tile.}
  tile_n: {default: 64, options: [32, 64, 128], help: Columns of a block's tile.}
  tile_k: {default: 16, options: [8, 16, 32], help: Depth of the tiles in shared memory.}
  thread_m: {default: 8, options: [4, 8], help: Rows of a thread's register tile.}
  thread_n: {default: 4, options: [4, 8], help: Columns of a thread's register tile.}
  threads: {default: 256, options: [128, 256, 512], help: Threads of a block outside contractions.}
  min_blocks: {default: 1024, options: [512, 1024, 2048], help: Blocks that a deep reduction is cut to fill.}
  vector_bytes: {default: 16, options: [8, 16], help: The widest access to memory.}
  warp_size: {default: 32, help: Threads that shuffle among themselves; 0 for none.}

pipeline:
  - include: stages/gpu.yaml
  - name: nvvm
    passes: >-
      gpu.module(convert-scf-to-cf,convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv},
      convert-vector-to-llvm,convert-arith-to-llvm,convert-ub-to-llvm,canonicalize,cse,
      reconcile-unrealized-casts)

target: {kind: cuda, chip: "${chip}"}
emit: cubin
