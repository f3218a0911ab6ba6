// Dynamic extents that must agree, a scalar, a constant and a temporary.
!x = tensor<?x4xf32>
func.func @dynamic(%x: !x, %y: !x, %start: f32) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !x
  %w = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0],
                             [4.0, 3.0, 2.0, 1.0], [8.0, 7.0, 6.0, 5.0]]> : tensor<4x4xf32>
  %p = linalg.matmul ins(%x, %w : !x, tensor<4x4xf32>) outs(%y : !x) -> !x
  %e = tensor.empty(%n) : tensor<?xf32>
  %starts = linalg.fill ins(%start : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %sums = linalg.reduce {arith.addf} ins(%p : !x) outs(%starts : tensor<?xf32>) dimensions = [1]
  return %sums : tensor<?xf32>
}
