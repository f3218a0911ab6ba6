// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

!op = !transform.any_op
// expected-note @below {{when applied to this op}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.graft.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected a Linalg op, got 'func.func'}}
    transform.graft.match.structured %f : !op {
    ^bb0(%it: !op):
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    // expected-error @below {{expected a handle to exactly one op, got 0}}
    transform.graft.match.structured failures(suppress) %op : !op {
    ^bb0(%it: !op):
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{payload operation}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    // expected-error @below {{incompatible payload operation name}}
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !transform.op<"linalg.fill">):
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected the reduction_position to be 0, got -1}}
      transform.graft.match.structured.body %it {reduction_position = -1} : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%x: f32, %t: tensor<4xf32>) {
  // expected-note @below {{when applied to this op}}
  %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected the body to reduce into init #0 with a single op}}
      transform.graft.match.structured.body %it {reduction_position = 0} : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected the body to yield its inputs, in order}}
      transform.graft.match.structured.body %it {passthrough} : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected an elementwise op}}
      transform.graft.match.structured.body %it {elementwise} : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected the body to be a contraction of ["arith.muli", "arith.addi"]}}
      transform.graft.match.structured.body %it {contraction = ["arith.muli", "arith.addi"]} : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%x: f32, %t: tensor<4xf32>) {
  // expected-note @below {{when applied to this op}}
  %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected two inputs and one init, got 1 and 1}}
      transform.graft.match.structured.classify_contraction_dims %it : (!op) -> (!n, !n, !n, !n)
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected a sliding window on the first input}}
      transform.graft.match.structured.classify_convolution_dims %it : (!op) -> (!n, !n, !n, !n, !n, !n, !n, !n)
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul {strides = dense<1> : tensor<1xi8>} ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected 'strides' to hold i64, got 'i8'}}
      transform.graft.match.structured.classify_convolution_dims %it : (!op) -> (!n, !n, !n, !n, !n, !n, !n, !n)
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected an op with loop #-4, got one with 3 loops}}
      transform.graft.match.structured.dim %it[-4] : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected distinct positions, got loop #2 twice}}
      transform.graft.match.structured.dim %it[2, -1] : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected loop #2 to be 'parallel', got 'reduction'}}
      transform.graft.match.structured.dim %it[all] {parallel} : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected an op with init #1, got one with 1 init}}
      transform.graft.match.structured.init %it[except(1)] : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected the map of input #0 to be a permutation}}
      transform.graft.match.structured.input %it[all] {permutation} : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: memref<?xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.conv_1d ins(%a, %a : memref<?xf32>, memref<?xf32>) outs(%a : memref<?xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected the map of input #0 to be a projected permutation}}
      transform.graft.match.structured.input %it[0] {projected_permutation} : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected an op that defines init #0, got a block argument}}
      transform.graft.match.structured.init %it[0] : (!op) -> !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!value = !transform.any_value
func.func @f(%m: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected an op with result #0, got one with 0 results}}
      transform.graft.match.structured.result %it[0] : (!op) -> !value
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%x: f32, %t: tensor<4xf32>) {
  // expected-note @below {{when applied to this op}}
  %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected result #0 to have a use, got 0}}
      transform.graft.match.structured.result %it[0] any : (!op) -> !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%x: f32, %t: tensor<4xf32>) {
  // expected-note @below {{when applied to this op}}
  %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %1 = arith.addf %0, %0 : tensor<4xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected result #0 to have one use, got 2}}
      transform.graft.match.structured.result %it[0] single : (!op) -> !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!n = !transform.param<i64>
!value = !transform.any_value
func.func @f(%x: index, %t: tensor<4xindex>) {
  // expected-note @below {{when applied to this value}}
  %0 = linalg.fill ins(%x : index) outs(%t : tensor<4xindex>) -> tensor<4xindex>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      %v = transform.graft.match.structured.result %it[0] : (!op) -> !value
      // expected-error @below {{expected integer or float elements, got 'index'}}
      transform.graft.match.structured.elemental_bitwidth %v : (!value) -> !n
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!n = !transform.param<i64>
!value = !transform.any_value
func.func @f(%m: memref<4x4xf32>) {
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %op : !op {
    ^bb0(%it: !op):
      %v = transform.graft.match.structured.input %it[all] : (!op) -> !value
      // expected-error @below {{expected a handle to exactly one value, got 2}}
      transform.graft.match.structured.elemental_bitwidth %v : (!value) -> !n
    }
    transform.yield
  }
}
