// relu(x * w + bias), in a shape that the tile does not divide.

!x = tensor<100x1000xf32>
!w = tensor<1000x200xf32>
!y = tensor<100x200xf32>

func.func @dense(%x: !x, %w: !w, %bias: tensor<200xf32>) -> !y {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !y
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !y) -> !y
  %product = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !y) -> !y
  %rows = linalg.broadcast ins(%bias : tensor<200xf32>) outs(%empty : !y) dimensions = [0]
  %sum = linalg.add ins(%product, %rows : !y, !y) outs(%empty : !y) -> !y
  %relu = linalg.max ins(%sum, %zeros : !y, !y) outs(%empty : !y) -> !y
  return %relu : !y
}
