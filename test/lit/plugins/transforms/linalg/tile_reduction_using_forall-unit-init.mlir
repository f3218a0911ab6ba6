// An init with unit dimensions of its own, beside those that the threads add.
// RUN: graft-opt %s --graft-interpreter | python3 %{source}/test/property/run_case.py | FileCheck %s

// CHECK: 2
// CHECK: 1
// CHECK: floats, 10, 8, 41, -15,

func.func @f(%arg0: tensor<2x1x?x?xf16>, %arg1: tensor<1x?x?xf16>, %arg2: tensor<2x1x?x?xf32>, %arg3: index) -> tensor<2x1x?x?xf32> {
  %c3 = arith.constant {constant} 3 : index
  %0 = arith.addi %arg3, %arg3 {early} : index
  %1 = linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<1> : tensor<2xi64>, focus, strides = dense<[2, 1]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x1x?x?xf16>, tensor<1x?x?xf16>) outs(%arg2 : tensor<2x1x?x?xf32>) -> tensor<2x1x?x?xf32>
  %2 = arith.addi %arg3, %arg3 {late} : index
  return %1 : tensor<2x1x?x?xf32>
}
func.func @main() {
  %cst = arith.constant dense<[[[[2.000000e+00], [4.000000e+00], [4.000000e+00]]], [[[-4.000000e+00], [5.000000e+00], [1.000000e+00]]]]> : tensor<2x1x3x1xf16>
  %cast = tensor.cast %cst : tensor<2x1x3x1xf16> to tensor<2x1x?x?xf16>
  %cst_0 = arith.constant dense<[[[-4.000000e+00], [5.000000e+00]]]> : tensor<1x2x1xf16>
  %cast_1 = tensor.cast %cst_0 : tensor<1x2x1xf16> to tensor<1x?x?xf16>
  %cst_2 = arith.constant dense<[[[[-2.000000e+00], [4.000000e+00]]], [[[0.000000e+00], [0.000000e+00]]]]> : tensor<2x1x2x1xf32>
  %cast_3 = tensor.cast %cst_2 : tensor<2x1x2x1xf32> to tensor<2x1x?x?xf32>
  %c1 = arith.constant 1 : index
  %0 = call @f(%cast, %cast_1, %cast_3, %c1) : (tensor<2x1x?x?xf16>, tensor<1x?x?xf16>, tensor<2x1x?x?xf32>, index) -> tensor<2x1x?x?xf32>
  %c2 = arith.constant 2 : index
  %dim = tensor.dim %0, %c2 : tensor<2x1x?x?xf32>
  vector.print %dim : index
  %c3 = arith.constant 3 : index
  %dim_4 = tensor.dim %0, %c3 : tensor<2x1x?x?xf32>
  vector.print %dim_4 : index
  vector.print str "floats, "
  affine.for %arg0 = 0 to 2 {
    affine.for %arg1 = 0 to 1 {
      affine.for %arg2 = 0 to 2 {
        affine.for %arg3 = 0 to 1 {
          %extracted = tensor.extract %0[%arg0, %arg1, %arg2, %arg3] : tensor<2x1x?x?xf32>
          vector.print %extracted : f32 punctuation <comma>
        }
      }
    }
  }
  vector.print str "\0A"
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%top: !op) {
    transform.sequence %top : !op failures(suppress) {
    ^bb0(%root: !op):
      %0:1 = transform.structured.match attributes {focus} in %root : (!op) -> !op
      %1:4 = transform.structured.tile_reduction_using_forall %0#0 reduction_dims = [4, 5] by tile_sizes = [0, 0, 0, 0, 2, 2] : (!op) -> (!op, !op, !op, !op)
      transform.verify %1#0 : !op
      transform.verify %1#1 : !op
      transform.verify %1#2 : !op
      transform.verify %1#3 : !op
    }
    transform.yield
  }
}
