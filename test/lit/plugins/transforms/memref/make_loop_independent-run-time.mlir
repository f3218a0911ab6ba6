// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | FileCheck %s

// A buffer for the whole extent might not fit on the stack.
// CHECK-LABEL: @tile(
// CHECK-SAME: %[[N:.*]]: index, %[[S:.*]]: index
// CHECK: %[[BOUND:.*]] = affine.min #{{.*}}()[%[[S]], %{{.*}}]
// CHECK: memref.alloca(%[[BOUND]])
func.func @tile(%n: index, %s: index) {
  %c0 = arith.constant 0 : index
  scf.for %i = %c0 to %n step %s {
    %size = affine.min affine_map<(i)[n, s] -> (s * 4, n - i)>(%i)[%n, %s]
    %b = memref.alloca(%size) {target} : memref<?xf32>
  }
  return
}

// MLIR's simplifier would lose a term of the outer stride.
// CHECK-LABEL: @divisions(
// CHECK: %[[COLUMNS:.*]] = affine.apply
// CHECK: %[[STRIDE:.*]] = arith.muli %{{.*}}, %[[COLUMNS]]
// CHECK: memref.reinterpret_cast {{.*}} strides: [%[[STRIDE]], 2, 1]
func.func private @use(memref<?x?x2xf32>)
func.func @divisions(%s: index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %d = %c1 to %c4 step %c1 {
    %columns = affine.apply affine_map<(d)[s] -> (d floordiv s + d mod s)>(%d)[%s]
    scf.for %i = %c1 to %c4 step %c1 {
      %b = memref.alloca(%i, %columns) {target} : memref<?x?x2xf32>
      func.call @use(%b) : (memref<?x?x2xf32>) -> ()
    }
  }
  return
}

// The subview still drops the middle dimension.
// CHECK-LABEL: @unit_dimensions(
// CHECK: memref.subview {{.*}} to memref<4x1xf32, strided<[?, 1]>>
func.func @unit_dimensions(%first: index) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c1 to %c8 step %c1 {
    %b = memref.alloca(%i) {target} : memref<4x?x2xf32>
    %column = memref.subview %b[0, 0, 0] [4, 1, 1] [1, 1, 1]
      : memref<4x?x2xf32> to memref<4x1xf32, strided<[?, 1]>>
    %v = vector.load %column[%first, %first] : memref<4x1xf32, strided<[?, 1]>>, vector<4x1xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %view = transform.graft.memref.make_loop_independent %t {num_loops = 1} : (!op) -> !op
    transform.yield
  }
}
