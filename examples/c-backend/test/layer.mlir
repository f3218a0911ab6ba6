// A matmul with a bias and a ReLU, for any number of rows.
!in = tensor<?x256xf32>
!out = tensor<?x512xf32>
func.func @layer(%x: !in, %w: tensor<256x512xf32>, %bias: tensor<512xf32>) -> !out {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : !in
  %empty = tensor.empty(%rows) : !out
  %start = linalg.broadcast ins(%bias : tensor<512xf32>) outs(%empty : !out) dimensions = [0]
  %sums = linalg.matmul ins(%x, %w : !in, tensor<256x512xf32>) outs(%start : !out) -> !out
  %relu = linalg.map ins(%sums : !out) outs(%sums : !out) (%sum: f32, %old: f32) {
    %y = arith.maximumf %sum, %zero : f32
    linalg.yield %y : f32
  }
  return %relu : !out
}
