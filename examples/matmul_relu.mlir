// relu(x * w), for any number of rows of x. The examples in c/ and python/ call it.

func.func @matmul_relu(%x: tensor<?x3xf32>, %w: tensor<3x2xf32>) -> tensor<?x2xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x3xf32>
  %empty = tensor.empty(%rows) : tensor<?x2xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x2xf32>) -> tensor<?x2xf32>
  %product = linalg.matmul ins(%x, %w : tensor<?x3xf32>, tensor<3x2xf32>)
                           outs(%zeros : tensor<?x2xf32>) -> tensor<?x2xf32>
  %relu = linalg.max ins(%product, %zeros : tensor<?x2xf32>, tensor<?x2xf32>)
                     outs(%empty : tensor<?x2xf32>) -> tensor<?x2xf32>
  return %relu : tensor<?x2xf32>
}
