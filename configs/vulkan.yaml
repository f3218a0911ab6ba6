version: 1
description: Any payload, as compute shaders in SPIR-V for Vulkan.

# The defaults keep within the limits that Vulkan asks of every device for blocks, grids, shared
# memory and push constants.
params:
  threads: {default: 128, options: [64, 128, 256], help: Threads of a block outside contractions.}
  tile_m: {default: 0, options: [0, 32, 64], help: Rows of a block's tile; 0 suits the shape.}
  tile_n: {default: 0, options: [0, 32, 64], help: Columns of a block's tile; 0 suits the shape.}
  tile_k: {default: 0, options: [0, 8, 16], help: Depth of the tiles in shared memory; 0 suits the shape.}
  thread_m: {default: 0, options: [0, 4, 8], help: Rows of a thread's register tile; 0 suits the shape.}
  thread_n: {default: 0, options: [0, 4, 8], help: Columns of a thread's register tile; 0 suits the shape.}
  tile_threads: {default: 128, options: [128, 256], help: The most threads for a tile that is chosen.}
  min_blocks: {default: 256, options: [64, 256, 1024], help: Blocks that a deep reduction is cut to fill.}
  max_blocks: {default: 65535, help: The most blocks along an axis of a grid.}
  shared_bytes: {default: 16384, help: The most shared memory that a block may use.}
  vector_bytes: {default: 4, help: The widest access to memory.}
  preserve_nans: {default: 1, help: "0 for a device that cannot promise to keep NaNs, infinities and signed zeros."}
  warp_size: {default: 0, help: Must be 0; shaders do not shuffle.}
  tensor_cores: {default: 0, help: Must be 0; shaders have no matrix instructions.}

pipeline:
  - include: stages/gpu.yaml
  # What the target translates: arith, math, scf, vector, and loads and stores.
  - name: shaders
    passes: >-
      gpu.module(lift-cf-to-scf,convert-linalg-to-loops,scf-forall-to-for,memref-expand,
      expand-strided-metadata,lower-affine,cse)

target: {kind: vulkan}
emit: spirv
