version: 1
description: Any payload as plain loops on this CPU; what graft-run --check compares with.

pipeline:
  - include: stages/prepare.yaml
  - include: stages/bufferize.yaml
  - include: stages/memory.yaml
  - include: stages/llvm.yaml

target: {kind: cpu, chip: native}
emit: shared
