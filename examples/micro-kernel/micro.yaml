version: 1
description: The config cpu, with the register tile of tile.c.
extends: cpu

params:
  code: {default: tile.o, help: "tile.c as an object, an archive, a shared library or bitcode."}

link: ["${code}"]

pipeline:
  - name: micro-kernel
    before: kernels
    schedule: schedule.mlir
