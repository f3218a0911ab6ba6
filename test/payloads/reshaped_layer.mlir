// A dense layer on a batch of sequences, which is flattened for the matmul.
!y = tensor<3x5x9xf32>
func.func @reshaped_layer(%x: tensor<3x5x7xf32>, %w: tensor<7x9xf32>, %b: tensor<9xf32>, %skip: !y) -> !y {
  %flat = tensor.collapse_shape %x [[0, 1], [2]] : tensor<3x5x7xf32> into tensor<15x7xf32>
  %zeros = arith.constant dense<0.0> : tensor<15x9xf32>
  %p = linalg.matmul ins(%flat, %w : tensor<15x7xf32>, tensor<7x9xf32>) outs(%zeros : tensor<15x9xf32>) -> tensor<15x9xf32>
  %full = tensor.expand_shape %p [[0, 1], [2]] output_shape [3, 5, 9] : tensor<15x9xf32> into !y
  %bias = linalg.broadcast ins(%b : tensor<9xf32>) outs(%skip : !y) dimensions = [0, 1]
  %sum = arith.addf %full, %bias : !y
  %r = arith.addf %sum, %skip : !y
  return %r : !y
}
