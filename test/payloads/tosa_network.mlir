// A small image classifier.
func.func @tosa_network(%image: tensor<1x7x7x3xf32>, %filter: tensor<4x3x3x3xf32>, %bias: tensor<4xf32>,
                        %weights: tensor<1x36x5xf32>, %offsets: tensor<1x5xf32>) -> (tensor<1x5xf32>, tensor<1xi32>) {
  %zp = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %conv = tosa.conv2d %image, %filter, %bias, %zp, %zp
    {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
    : (tensor<1x7x7x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x7x7x4xf32>
  %relu = tosa.clamp %conv {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x7x7x4xf32>) -> tensor<1x7x7x4xf32>
  %max = tosa.max_pool2d %relu {kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x7x7x4xf32>) -> tensor<1x3x3x4xf32>
  %mean = tosa.avg_pool2d %max, %zp, %zp
    {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 1, 0, 1, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x3x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
  %flat_shape = tosa.const_shape {values = dense<[1, 1, 36]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %flat = tosa.reshape %mean, %flat_shape : (tensor<1x3x3x4xf32>, !tosa.shape<3>) -> tensor<1x1x36xf32>
  %product = tosa.matmul %flat, %weights, %zp, %zp
    : (tensor<1x1x36xf32>, tensor<1x36x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x5xf32>
  %row_shape = tosa.const_shape {values = dense<[1, 5]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %row = tosa.reshape %product, %row_shape : (tensor<1x1x5xf32>, !tosa.shape<2>) -> tensor<1x5xf32>
  %logits = tosa.add %row, %offsets : (tensor<1x5xf32>, tensor<1x5xf32>) -> tensor<1x5xf32>
  %scores = tosa.sigmoid %logits : (tensor<1x5xf32>) -> tensor<1x5xf32>
  %class = tosa.argmax %logits {axis = 1 : i32} : (tensor<1x5xf32>) -> tensor<1xi32>
  return %scores, %class : tensor<1x5xf32>, tensor<1xi32>
}
