// RUN: graft-opt %s --graft-expand-sparse-constants | FileCheck %s

// CHECK: memref.global constant @global : memref<3xindex> = dense<[0, 0, -7]>
memref.global constant @global : memref<3xindex> = sparse<[[2]], [-7]>

func.func @f() {
  // CHECK: dense<{{\[}}[0, 2, 0], [0, 0, 1]]> : tensor<2x3xi24>
  %repeated = arith.constant sparse<[[1, 2], [0, 1], [1, 2]], [1, 2, 3]> : tensor<2x3xi24>
  // CHECK: dense<[5, 0, 5]> : vector<3xi8>
  %splat = arith.constant sparse<[[0], [2]], 5> : vector<3xi8>
  // CHECK: dense<{{\[}}[0, 0], [0, 4]]> : tensor<2x2xi4>
  %splatIndex = arith.constant sparse<1, 4> : tensor<2x2xi4>
  // CHECK: dense<[false, true, false]> : tensor<3xi1>
  %bits = arith.constant sparse<[[1], [2]], [true, false]> : tensor<3xi1>
  // CHECK: dense<[(0.000000e+00,0.000000e+00), (1.000000e+00,2.000000e+00)]>
  %complex = arith.constant sparse<[[1]], [(1.0, 2.0)]> : tensor<2xcomplex<f16>>
  // CHECK: dense<0.000000e+00> : tensor<3xf32>
  %none = arith.constant sparse<> : tensor<3xf32>
  return
}
