// RUN: graft-opt %s --transform-interpreter | FileCheck %s
// RUN: %{stock-linalg} %s --transform-interpreter | FileCheck %s

// CHECK-LABEL: func @taller_input
// CHECK: %[[ROW:.*]] = tensor.extract_slice %arg0[0, 0] [1, 6] [1, 1]
// CHECK: %[[LINE:.*]] = tensor.extract_slice %[[ROW]]
// CHECK: linalg.conv_1d ins(%[[LINE]],
func.func @taller_input(%a: tensor<?x6xf32>, %w: tensor<1x3xf32>, %c: tensor<1x4xf32>) -> tensor<1x4xf32> {
  %r = linalg.conv_2d ins(%a, %w : tensor<?x6xf32>, tensor<1x3xf32>)
                      outs(%c : tensor<1x4xf32>) -> tensor<1x4xf32>
  return %r : tensor<1x4xf32>
}

// CHECK-LABEL: func @column
// CHECK: linalg.pooling_nwc_max {dilations = dense<1> : vector<1xi64>, strides = dense<2> : vector<1xi64>}
func.func @column(%a: tensor<1x6x1x2xi32>, %w: tensor<2x1xi32>, %c: tensor<1x3x1x2xi32>) -> tensor<1x3x1x2xi32> {
  %r = linalg.pooling_nhwc_max {strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%a, %w : tensor<1x6x1x2xi32>, tensor<2x1xi32>)
      outs(%c : tensor<1x3x1x2xi32>) -> tensor<1x3x1x2xi32>
  return %r : tensor<1x3x1x2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %all = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    %0 = transform.graft.structured.decompose %all : (!op) -> !op
    transform.yield
  }
}
