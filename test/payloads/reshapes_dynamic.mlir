// Reshapes in which one dynamic extent becomes two, of a temporary and of a strided view.
func.func @tokens(%x: tensor<?x?x6xf32>, %w: tensor<6x5xf32>) -> (tensor<?x?x5xf32>, tensor<?x?x3xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %batch = tensor.dim %x, %c0 : tensor<?x?x6xf32>
  %length = tensor.dim %x, %c1 : tensor<?x?x6xf32>
  %flat = tensor.collapse_shape %x [[0, 1], [2]] : tensor<?x?x6xf32> into tensor<?x6xf32>
  %rows = tensor.dim %flat, %c0 : tensor<?x6xf32>
  %empty = tensor.empty(%rows) : tensor<?x5xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x5xf32>) -> tensor<?x5xf32>
  %y = linalg.matmul ins(%flat, %w : tensor<?x6xf32>, tensor<6x5xf32>)
                     outs(%zeros : tensor<?x5xf32>) -> tensor<?x5xf32>
  %whole = tensor.expand_shape %y [[0, 1], [2]] output_shape [%batch, %length, 5]
    : tensor<?x5xf32> into tensor<?x?x5xf32>
  %columns = tensor.extract_slice %y[0, 1] [%rows, 3] [1, 1] : tensor<?x5xf32> to tensor<?x3xf32>
  %part = tensor.expand_shape %columns [[0, 1], [2]] output_shape [%batch, %length, 3]
    : tensor<?x3xf32> into tensor<?x?x3xf32>
  %negated = arith.negf %part : tensor<?x?x3xf32>
  return %whole, %negated : tensor<?x?x5xf32>, tensor<?x?x3xf32>
}
