// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s

// The second loop only reads the buffers that overlap.
// CHECK: func @part({{.*}}) attributes {graft.may_alias}
// CHECK: func @part_0({{[^)]*}}) {
func.func @f(%a: memref<4xf32>, %b: memref<4xf32>) {
  %view = memref.cast %a : memref<4xf32> to memref<?xf32>
  affine.for %i = 0 to 4 {
    memref.copy %a, %view : memref<4xf32> to memref<?xf32>
  } {target}
  affine.for %i = 0 to 4 {
    memref.copy %a, %b : memref<4xf32> to memref<4xf32>
    memref.copy %view, %b : memref<?xf32> to memref<4xf32>
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.loop.outline %t {func_name = "part"} : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// As an argument, %i is a symbol. That makes %sum a dimension, which no symbol may be.
// CHECK-LABEL: func @row(
// CHECK: %[[SUM:.*]] = affine.apply
// CHECK: arith.muli %[[SUM]]
func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    affine.for %j = 0 to 4 {
      %sum = affine.apply affine_map<(i, j) -> (i * 4 + j)>(%i, %j)
      %twice = affine.apply affine_map<()[s] -> (s * 2)>()[%sum]
      vector.print %twice : index
    } {target}
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.loop.outline %t {func_name = "row"} : (!op) -> (!op, !op)
    transform.yield
  }
}
