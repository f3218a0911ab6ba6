// A 3x3 convolution by Winograd's F(2x2, 3x3).
func.func @winograd(%image: tensor<1x6x6x3xf32>, %filter: tensor<2x3x3x3xf32>, %init: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %ef = tensor.empty() : tensor<4x4x3x2xf32>
  %f = linalg.winograd_filter_transform fmr(F_2_3) ins(%filter : tensor<2x3x3x3xf32>)
    outs(%ef : tensor<4x4x3x2xf32>) -> tensor<4x4x3x2xf32>
  %ei = tensor.empty() : tensor<4x4x2x2x1x3xf32>
  %i = linalg.winograd_input_transform fmr(F_2_3) ins(%image : tensor<1x6x6x3xf32>)
    outs(%ei : tensor<4x4x2x2x1x3xf32>) -> tensor<4x4x2x2x1x3xf32>
  %left = tensor.collapse_shape %i [[0, 1], [2, 3, 4], [5]] : tensor<4x4x2x2x1x3xf32> into tensor<16x4x3xf32>
  %right = tensor.collapse_shape %f [[0, 1], [2], [3]] : tensor<4x4x3x2xf32> into tensor<16x3x2xf32>
  %zeros = arith.constant dense<0.0> : tensor<16x4x2xf32>
  %p = linalg.batch_matmul ins(%left, %right : tensor<16x4x3xf32>, tensor<16x3x2xf32>)
    outs(%zeros : tensor<16x4x2xf32>) -> tensor<16x4x2xf32>
  %tiles = tensor.expand_shape %p [[0, 1], [2, 3, 4], [5]] output_shape [4, 4, 2, 2, 1, 2]
    : tensor<16x4x2xf32> into tensor<4x4x2x2x1x2xf32>
  %r = linalg.winograd_output_transform fmr(F_2_3) ins(%tiles : tensor<4x4x2x2x1x2xf32>)
    outs(%init : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %r : tensor<1x4x4x2xf32>
}
