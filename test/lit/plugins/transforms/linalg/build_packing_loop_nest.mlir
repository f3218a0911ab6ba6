// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t

// CHECK-LABEL: func @range
// CHECK: scf.for {{.*}} -> (tensor<?x4xi32>)
// CHECK: tensor.pad
// CHECK: } {built}
// CHECK: tensor.pad
func.func @range(%a: tensor<8xi32>, %at: index, %n: index, %k: index, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %at to %n step %c3 {
    scf.for %j = %c0 to %k step %c1 {
      %e = tensor.extract_slice %a[%i] [3] [1] : tensor<8xi32> to tensor<3xi32>
      %p = tensor.pad %e low[0] high[1] {
      ^bb0(%d0: index):
        tensor.yield %pad : i32
      } {plain} : tensor<3xi32> to tensor<4xi32>
      %v = vector.transfer_read %p[%c0], %pad : tensor<4xi32>, vector<4xi32>
      vector.print %v : vector<4xi32>
    }
  } {outer}
  return
}

// CHECK-LABEL: func @accumulator
// CHECK: %[[PART:.*]] = tensor.extract_slice
// CHECK-NEXT: tensor.pad %[[PART]]
// CHECK: } {built, plain}
// CHECK-NEXT: scf.for {{.*}} = %[[PART]])
func.func @accumulator(%a: tensor<8xi32>, %m: tensor<4x4xi32>, %b: tensor<4xi32>, %pad: i32)
    -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%all = %a) -> tensor<8xi32> {
    %e = tensor.extract_slice %all[2] [3] [1] : tensor<8xi32> to tensor<3xi32>
    %p = tensor.pad %e low[0] high[1] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } {plain} : tensor<3xi32> to tensor<4xi32>
    %u = linalg.matvec ins(%m, %b : tensor<4x4xi32>, tensor<4xi32>) outs(%p : tensor<4xi32>)
      -> tensor<4xi32>
    %cut = tensor.extract_slice %u[0] [3] [1] : tensor<4xi32> to tensor<3xi32>
    %next = tensor.insert_slice %cut into %all[2] [3] [1] : tensor<3xi32> into tensor<8xi32>
    scf.yield %next : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {plain} in %root : (!op) -> !op
    %l = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %0 = transform.graft.structured.hoist_pad.build_packing_loop_nest %t above %l
      : (!op, !op) -> !op
    transform.annotate %0 "built" : !op
    transform.yield
  }
}
