// RUN: graft-opt %s --graft-buffer-signature --graft-check-extents --graft-check-extents | FileCheck %s

// CHECK-LABEL: func.func @matmul
// CHECK-DAG: %[[LEFT:.+]] = memref.dim %arg0, %c1
// CHECK-DAG: %[[RIGHT:.+]] = memref.dim %arg1, %c0
// CHECK: %[[SAME:.+]] = arith.cmpi eq, %[[LEFT]], %[[RIGHT]]
// CHECK: cf.assert %[[SAME]], "expected dimension 0 of operand 1 to equal dimension 1 of operand 0 for 'linalg.matmul'" {graft.extents}
// CHECK-NOT: cf.assert
// CHECK: bufferization.to_tensor
// CHECK-NOT: cf.assert
func.func @matmul(%a: tensor<2x?xf32>, %b: tensor<?x3xf32>, %c: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x3xf32>) outs(%c : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @static
// CHECK-NEXT: bufferization.to_tensor
// CHECK-NOT: cf.assert
func.func @static(%a: tensor<4xf32>) -> tensor<4xf32> {
  return %a : tensor<4xf32>
}
