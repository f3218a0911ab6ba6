// The last part is empty at run time, and its init is written with a stride.
// RUN: graft-opt %s --graft-interpreter | python3 %{source}/test/property/run_case.py | FileCheck %s

// CHECK: 8
// CHECK: 2
// CHECK: 2
// CHECK: floats, -3, -12, 3, 20, 2, -2, -3, -4, 9, -15, -9, 25, 3, 1, 5, 2, -0, 12, 0, -20, 3, 2, -1, -4, -3, 12, 3, -20, 5, 1, -4, 0,

func.func @f(%arg0: tensor<?x?xf32>, %arg1: tensor<?x?xf32>, %arg2: tensor<?x?x?xf32>, %arg3: index) -> tensor<?x?x?xf32> {
  %c3 = arith.constant {constant} 3 : index
  %0 = arith.addi %arg3, %arg3 {early} : index
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0 * 2, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %arg1 : tensor<?x?xf32>, tensor<?x?xf32>) outs(%arg2 : tensor<?x?x?xf32>) attrs =  {focus} {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %3 = arith.mulf %in, %in_0 : f32
    linalg.yield %3 : f32
  } -> tensor<?x?x?xf32>
  %2 = arith.addi %arg3, %arg3 {late} : index
  return %1 : tensor<?x?x?xf32>
}
func.func @main() {
  %cst = arith.constant dense<[[1.000000e+00, 4.000000e+00], [-3.000000e+00, 5.000000e+00], [0.000000e+00, -4.000000e+00], [1.000000e+00, -4.000000e+00]]> : tensor<4x2xf32>
  %cast = tensor.cast %cst : tensor<4x2xf32> to tensor<?x?xf32>
  %cst_0 = arith.constant dense<[[-3.000000e+00, 3.000000e+00], [-3.000000e+00, 5.000000e+00]]> : tensor<2x2xf32>
  %cast_1 = tensor.cast %cst_0 : tensor<2x2xf32> to tensor<?x?xf32>
  %cst_2 = arith.constant dense<[[[3.000000e+00, -2.000000e+00], [1.000000e+00, -1.000000e+00]], [[2.000000e+00, -2.000000e+00], [-3.000000e+00, -4.000000e+00]], [[3.000000e+00, -1.000000e+00], [-1.000000e+00, -1.000000e+00]], [[3.000000e+00, 1.000000e+00], [5.000000e+00, 2.000000e+00]], [[1.000000e+00, 5.000000e+00], [3.000000e+00, 1.000000e+00]], [[3.000000e+00, 2.000000e+00], [-1.000000e+00, -4.000000e+00]], [[1.000000e+00, 4.000000e+00], [4.000000e+00, 1.000000e+00]], [[5.000000e+00, 1.000000e+00], [-4.000000e+00, 0.000000e+00]]]> : tensor<8x2x2xf32>
  %cast_3 = tensor.cast %cst_2 : tensor<8x2x2xf32> to tensor<?x?x?xf32>
  %c1 = arith.constant 1 : index
  %0 = call @f(%cast, %cast_1, %cast_3, %c1) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?x?xf32>, index) -> tensor<?x?x?xf32>
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %0, %c0 : tensor<?x?x?xf32>
  vector.print %dim : index
  %c1_4 = arith.constant 1 : index
  %dim_5 = tensor.dim %0, %c1_4 : tensor<?x?x?xf32>
  vector.print %dim_5 : index
  %c2 = arith.constant 2 : index
  %dim_6 = tensor.dim %0, %c2 : tensor<?x?x?xf32>
  vector.print %dim_6 : index
  vector.print str "floats, "
  affine.for %arg0 = 0 to 8 {
    affine.for %arg1 = 0 to 2 {
      affine.for %arg2 = 0 to 2 {
        %extracted = tensor.extract %0[%arg0, %arg1, %arg2] : tensor<?x?x?xf32>
        vector.print %extracted : f32 punctuation <comma>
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
      %1:1 = transform.param.constant 3 : i64 -> !transform.any_param
      %2:1 = transform.param.constant 1 : i64 -> !transform.any_param
      %3:1 = transform.merge_handles %1#0, %2#0 : !transform.any_param
      %4:1 = transform.structured.split %0#0 after %3#0 {dimension = 0, multiway} : !op, !transform.any_param
    }
    transform.yield
  }
}
