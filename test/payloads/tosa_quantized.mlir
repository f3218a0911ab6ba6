// A quantized layer, and TOSA's ops that move elements.
!q = tensor<1x5x3xi8>
func.func @tosa_quantized(%x: tensor<1x5x7xi8>, %w: tensor<1x7x3xi8>) -> (tensor<1x3x10xi8>, tensor<1x1x3xi32>) {
  %zp = "tosa.const"() {values = dense<-2> : tensor<1xi8>} : () -> tensor<1xi8>
  %none = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %scale = "tosa.const"() {values = dense<1500000000> : tensor<1xi32>} : () -> tensor<1xi32>
  %shift = "tosa.const"() {values = dense<32> : tensor<1xi8>} : () -> tensor<1xi8>
  %sums = tosa.matmul %x, %w, %zp, %zp : (tensor<1x5x7xi8>, tensor<1x7x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x5x3xi32>
  %y = tosa.rescale %sums, %scale, %shift, %none, %zp
    {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<1x5x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> !q
  %reversed = tosa.reverse %y {axis = 1 : i32} : (!q) -> !q
  %joined = tosa.concat %y, %reversed {axis = 1 : i32} : (!q, !q) -> tensor<1x10x3xi8>
  %turned = tosa.transpose %joined {perms = array<i32: 0, 2, 1>} : (tensor<1x10x3xi8>) -> tensor<1x3x10xi8>
  %totals = tosa.reduce_sum %sums {axis = 1 : i32} : (tensor<1x5x3xi32>) -> tensor<1x1x3xi32>
  return %turned, %totals : tensor<1x3x10xi8>, tensor<1x1x3xi32>
}
