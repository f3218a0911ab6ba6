// One layer of a perceptron: relu(x * w + bias).

#element = affine_map<(m, n) -> (m, n)>
#column = affine_map<(m, n) -> (n)>

func.func @linear_relu(%x: tensor<512x768xf32>, %w: tensor<768x1024xf32>,
                       %bias: tensor<1024xf32>) -> tensor<512x1024xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<512x1024xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<512x1024xf32>) -> tensor<512x1024xf32>
  %product = linalg.matmul ins(%x, %w : tensor<512x768xf32>, tensor<768x1024xf32>)
                           outs(%zeros : tensor<512x1024xf32>) -> tensor<512x1024xf32>
  %result = linalg.generic {indexing_maps = [#element, #column, #element],
                            iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<512x1024xf32>, tensor<1024xf32>)
      outs(%empty : tensor<512x1024xf32>) {
  ^bb0(%p: f32, %b: f32, %unused: f32):
    %sum = arith.addf %p, %b : f32
    %relu = arith.maximumf %sum, %zero : f32
    linalg.yield %relu : f32
  } -> tensor<512x1024xf32>
  return %result : tensor<512x1024xf32>
}
