version: 1
extends: ../configs/reference.yaml
params:
  rows: {default: 1, options: [1, 2, 3, -1]}
  columns: {default: 2, options: [1, 2]}
pipeline: [{before: prepare, schedule: digits-schedule.mlir}]
