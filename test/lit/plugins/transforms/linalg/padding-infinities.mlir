// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s

// An infinity would replace a result that is NaN.
// CHECK-LABEL: func @number
// CHECK: arith.constant 0x7FC00000
func.func @number(%a: tensor<3xf32>, %init: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%a : tensor<3xf32>) outs(%init : tensor<f32>) dimensions = [0] {target}
    (%x: f32, %largest: f32) {
      %next = arith.maxnumf %x, %largest : f32
      linalg.yield %next : f32
    }
  return %r : tensor<f32>
}

// Here it would be poison.
// CHECK-LABEL: func @finite
// CHECK: arith.constant -3.40282347E+38
func.func @finite(%a: tensor<3xf32>, %init: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%a : tensor<3xf32>) outs(%init : tensor<f32>) dimensions = [0] {target}
    (%x: f32, %largest: f32) {
      %next = arith.maximumf %x, %largest fastmath<fast> : f32
      linalg.yield %next : f32
    }
  return %r : tensor<f32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.structured.pack %t packed_sizes = [4] : (!op) -> !op
    transform.yield
  }
}
