version: 1
description: Any payload, as a library for CPUs.

params:
  cpu: {default: native, help: "An LLVM CPU name, such as x86-64-v3."}
  threads: {default: 1, help: Threads of one call; 0 for one on each core.}

pipeline:
  - include: stages/prepare.yaml
  - include: stages/bufferize.yaml
  - include: stages/memory.yaml
  - name: threads
    passes: graft-parallelize{threads=${threads}}
  - include: stages/llvm.yaml

target: {kind: cpu, chip: "${cpu}"}
emit: shared
