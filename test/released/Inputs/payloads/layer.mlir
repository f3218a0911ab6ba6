// A product with an elementwise op after it, and the sums of its rows.
!y = tensor<20x33xf32>
func.func @layer(%x: tensor<20x17xf32>, %w: tensor<17x33xf32>) -> (!y, tensor<20xf32>) {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : !y
  %zeros = linalg.fill ins(%zero : f32) outs(%e : !y) -> !y
  %p = linalg.matmul ins(%x, %w : tensor<20x17xf32>, tensor<17x33xf32>) outs(%zeros : !y) -> !y
  %relu = linalg.max ins(%p, %zeros : !y, !y) outs(%e : !y) -> !y
  %column = tensor.empty() : tensor<20xf32>
  %start = linalg.fill ins(%zero : f32) outs(%column : tensor<20xf32>) -> tensor<20xf32>
  %sums = linalg.reduce {arith.addf} ins(%relu : !y) outs(%start : tensor<20xf32>) dimensions = [1]
  return %relu, %sums : !y, tensor<20xf32>
}
