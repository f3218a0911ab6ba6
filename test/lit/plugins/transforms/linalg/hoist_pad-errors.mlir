// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<3xi32>, %pad: i32) {
  // expected-note @below {{when applied to this op}}
  %p = tensor.pad %a low[0] high[1] {
  ^bb0(%d0: index):
    tensor.yield %pad : i32
  } : tensor<3xi32> to tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected a pad directly in an 'scf.for'}}
    %0 = transform.graft.structured.hoist_pad %t by 1 loops : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>, %pad: i32) {
  // expected-note @below {{when applied to this op}}
  %p = tensor.pad %a low[0] high[1] {
  ^bb0(%d0: index):
    tensor.yield %pad : i32
  } : tensor<3xi32> to tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected a pad in a given loop, with only 'scf.for' ops between}}
    %0 = transform.graft.structured.hoist_pad.build_packing_loop_nest %t above %root : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %e = tensor.extract_slice %a[%i] [3] [1] : tensor<8xi32> to tensor<3xi32>
    // expected-note @below {{when applied to this op}}
    %p = tensor.pad %e low[0] high[1] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } : tensor<3xi32> to tensor<4xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{got 0}}
    %0 = transform.graft.structured.hoist_pad %t by 0 loops : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %e = tensor.extract_slice %a[%i] [3] [1] : tensor<8xi32> to tensor<3xi32>
    // expected-note @below {{when applied to this op}}
    %p = tensor.pad %e low[0] high[1] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } : tensor<3xi32> to tensor<4xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected the transposition to be a permutation of 1 dimensions, got [1, 0]}}
    %0 = transform.graft.structured.hoist_pad %t by 1 loops, transpose by [1, 0] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %e = tensor.extract_slice %a[%i] [3] [1] : tensor<8xi32> to tensor<3xi32>
    // expected-note @below {{when applied to this op}}
    %p = tensor.pad %e low[0] high[%i] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } : tensor<3xi32> to tensor<?xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected a pad of static shape}}
    %0 = transform.graft.structured.hoist_pad %t by 1 loops : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 iter_args(%at = %c0) -> index {
    %e = tensor.extract_slice %a[%at] [3] [1] : tensor<8xi32> to tensor<3xi32>
    // expected-note @below {{when applied to this op}}
    %p = tensor.pad %e low[0] high[1] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } : tensor<3xi32> to tensor<4xi32>
    scf.yield %i : index
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected a pad that is computed without the values that its loops carry}}
    %0 = transform.graft.structured.hoist_pad %t by 1 loops : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %pad: i32, %m: memref<index>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %at = memref.load %m[] : memref<index>
    %e = tensor.extract_slice %a[%at] [3] [1] : tensor<8xi32> to tensor<3xi32>
    // expected-note @below {{when applied to this op}}
    %p = tensor.pad %e low[0] high[1] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } : tensor<3xi32> to tensor<4xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected a pad that is computed without memory effects, got one from 'memref.load'}}
    %0 = transform.graft.structured.hoist_pad %t by 1 loops : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for unsigned %i = %c0 to %c3 step %c1 {
    %e = tensor.extract_slice %a[%i] [3] [1] : tensor<8xi32> to tensor<3xi32>
    // expected-note @below {{when applied to this op}}
    %p = tensor.pad %e low[0] high[1] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } : tensor<3xi32> to tensor<4xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected a signed index as the counter of a loop that the pad varies with}}
    %0 = transform.graft.structured.hoist_pad %t by 1 loops : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c1 to %c3 step %c1 {
    scf.for %j = %c0 to %c3 step %i {
    %e = tensor.extract_slice %a[%j] [3] [1] : tensor<8xi32> to tensor<3xi32>
    // expected-note @below {{when applied to this op}}
    %p = tensor.pad %e low[0] high[1] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } : tensor<3xi32> to tensor<4xi32>
    }
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected a fixed step and a bounded range in a loop that the pad varies with}}
    %0 = transform.graft.structured.hoist_pad %t by 2 loops : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @accumulator(%a: tensor<8xi32>, %m: tensor<4x4xi32>, %b: tensor<4xi32>, %pad: i32)
    -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%all = %a) -> tensor<8xi32> {
    %e = tensor.extract_slice %all[%i] [3] [1] : tensor<8xi32> to tensor<3xi32>
    // expected-note @below {{when applied to this op}}
    %p = tensor.pad %e low[0] high[1] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } : tensor<3xi32> to tensor<4xi32>
    %u = linalg.matvec ins(%m, %b : tensor<4x4xi32>, tensor<4xi32>) outs(%p : tensor<4xi32>)
      -> tensor<4xi32>
    %cut = tensor.extract_slice %u[0] [3] [1] : tensor<4xi32> to tensor<3xi32>
    %next = tensor.insert_slice %cut into %all[%i] [3] [1] : tensor<3xi32> into tensor<8xi32>
    scf.yield %next : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected the pad of a carried tensor to be the same in each iteration}}
    %0 = transform.graft.structured.hoist_pad %t by 1 loops : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @accumulator(%a: tensor<8xi32>, %m: tensor<4x4xi32>, %b: tensor<4xi32>, %pad: i32)
    -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%all = %a) -> tensor<8xi32> {
    %e = tensor.extract_slice %all[2] [3] [1] : tensor<8xi32> to tensor<3xi32>
    // expected-note @below {{when applied to this op}}
    %p = tensor.pad %e low[0] high[1] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } : tensor<3xi32> to tensor<4xi32>
    %u = linalg.matvec ins(%m, %p : tensor<4x4xi32>, tensor<4xi32>) outs(%p : tensor<4xi32>)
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
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected the pad of a carried tensor to be only updated in place, and cut to size again}}
    %0 = transform.graft.structured.hoist_pad %t by 1 loops : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3x3xi32>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 iter_args(%all = %a) -> tensor<3x3xi32> {
    %e = tensor.extract_slice %all[0, 0] [2, 2] [1, 1] : tensor<3x3xi32> to tensor<2x2xi32>
    // expected-note @below {{when applied to this op}}
    %p = tensor.pad %e low[0, 0] high[1, 1] {
    ^bb0(%d0: index, %d1: index):
      tensor.yield %pad : i32
    } : tensor<2x2xi32> to tensor<3x3xi32>
    %next = tensor.insert_slice %e into %all[0, 0] [2, 2] [1, 1]
      : tensor<2x2xi32> into tensor<3x3xi32>
    scf.yield %next : tensor<3x3xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected no transposition for the pad of a carried tensor}}
    %0 = transform.graft.structured.hoist_pad %t by 1 loops, transpose by [1, 0] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?xi32>, %at: index, %pad: i32, %is_safe: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    cf.assert %is_safe, "unsafe"
    %e = tensor.extract_slice %a[%at] [2] [1] : tensor<?xi32> to tensor<2xi32>
    // expected-note @below {{when applied to this op}}
    %p = tensor.pad %e low[0] high[1] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } : tensor<2xi32> to tensor<3xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected a pad that cannot trap, or that no call or assertion precedes}}
    %0 = transform.graft.structured.hoist_pad %t by 1 loops : (!op) -> !op
    transform.yield
  }
}
