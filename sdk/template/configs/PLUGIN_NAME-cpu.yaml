version: 1
description: Graft's config for CPUs, with the steps of PLUGIN_NAME.

extends: cpu
plugins: ["PLUGIN_NAME"]

pipeline:
  - name: shifts
    after: prepare
    schedule: PLUGIN_NAME/shifts.mlir
