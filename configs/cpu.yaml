version: 1
description: Any payload, as a library for CPUs.

plugins: [core, linalg, bufferization]

# A size of 0 is chosen from the CPU and the shape.
params:
  cpu: {default: native, help: "An LLVM CPU name, such as x86-64-v3."}
  triple: {default: "", help: "The machine to compile for, such as aarch64-linux-gnu; by default, the module's or this one."}
  cpu_features: {default: "", help: "What the CPU has or lacks beside its own, such as +sve,-dotprod."}
  threads: {default: 1, help: Threads of one call; 0 for one on each core.}
  tile_rows: {default: 0, options: [0, 4, 6, 8, 12], help: Rows of a product's register tile.}
  tile_vectors: {default: 0, options: [0, 2, 3, 4], help: Vectors in a row of that tile.}
  block_columns: {default: 0, options: [0, 128, 256, 512], help: Columns of the block in L2.}
  block_depth: {default: 0, options: [0, 128, 256, 512], help: Depth of the block in L2.}
  unroll: {default: 0, options: [0, 1, 2, 4], help: Steps in one pass of the innermost loop.}

pipeline:
  - include: stages/prepare.yaml
  - name: extents
    passes: graft-add-extent-functions
  - include: stages/fuse.yaml
  - name: fuse
    part: layout
    schedule: schedules/cpu-layout.mlir
  - name: kernels
    schedule: schedules/cpu-kernels.mlir
  - name: arena
    passes: graft-plan-arena
  - include: stages/memory.yaml
  - name: threads
    passes: graft-parallelize{threads=${threads}}
  - name: pointers
    passes: graft-pass-pointers
  - include: stages/llvm.yaml

target: {kind: cpu, chip: "${cpu}", triple: "${triple}", features: "${cpu_features}"}
emit: shared
