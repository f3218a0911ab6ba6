// RUN: graft-opt %s --transform-interpreter | FileCheck %s
// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --check-prefix=VALUE

// CHECK-LABEL: func @strided
// CHECK: %[[ALL:.*]] = memref.alloca() {alignment = 16 : i64} : memref<2x3xi32, 5>
// CHECK: %[[PART:.*]] = memref.subview %[[ALL]][0, 0] [2, %{{.*}}] [1, 1]
// CHECK: memref.subview %[[PART]]{{.*}} to memref<2xi32, strided<[1], offset: 3>, 5>
func.func @strided(%x: i32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c2 to %c4 step %c1 {
    %t = memref.alloca(%i) {alignment = 16} : memref<2x?xi32, 5>
    %row = memref.subview %t[1, 0] [1, 2] [1, 1] : memref<2x?xi32, 5> to memref<2xi32, strided<[1], offset: ?>, 5>
    memref.store %x, %row[%c1] : memref<2xi32, strided<[1], offset: ?>, 5>
  }
  return
}

// CHECK-LABEL: func @main
// CHECK: %[[ALL:.*]] = memref.alloca() : memref<2x3xi32>
// CHECK: memref.reinterpret_cast %[[ALL]] {{.*}} to memref<2x?xi32>
// VALUE:      7
// VALUE-NEXT: 7
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %x = arith.constant 7 : i32
  scf.for %i = %c2 to %c4 step %c1 {
    %t = memref.alloca(%i) : memref<2x?xi32>
    memref.store %x, %t[%c1, %c0] : memref<2x?xi32>
    %flat = memref.collapse_shape %t [[0, 1]] : memref<2x?xi32> into memref<?xi32>
    %y = memref.load %flat[%i] : memref<?xi32>
    vector.print %y : i32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloca"]} in %root : (!op) -> !op
    %one = transform.param.constant 1 -> !transform.any_param
    %view = transform.graft.memref.make_loop_independent %t params(num_loops = %one)
      : (!op, !transform.any_param) -> !op
    transform.yield
  }
}
