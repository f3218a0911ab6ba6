// Booleans, four bits, indices and unsigned integers, in arguments, temporaries and constants.
!f = tensor<3x5xf32>
!b = tensor<3x5xi1>
#id = affine_map<(i, j) -> (i, j)>
func.func @types(%a: !f, %mask: !b, %bytes: tensor<3x5xui8>, %n: tensor<3x5xindex>, %nibbles: tensor<3x5xi4>)
    -> (tensor<3xi1>, !b, tensor<5x3xui8>, !f, tensor<5xindex>, tensor<3x5xi4>, tensor<3x5xi16>) {
  %zeros = arith.constant dense<0.0> : !f
  %is_positive = arith.cmpf ogt, %a, %zeros : !f
  %both = arith.andi %is_positive, %mask : !b
  %some = arith.constant dense<[false, true, false]> : tensor<3xi1>
  %odd = linalg.reduce { arith.xori } ins(%both : !b) outs(%some : tensor<3xi1>) dimensions = [1]
  %et = tensor.empty() : tensor<5x3xui8>
  %turned = linalg.transpose ins(%bytes : tensor<3x5xui8>) outs(%et : tensor<5x3xui8>) permutation = [1, 0]
  %floats = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%bytes : tensor<3x5xui8>) outs(%a : !f) {
  ^bb0(%x: ui8, %old: f32):
    %bits = builtin.unrealized_conversion_cast %x : ui8 to i8
    %f = arith.uitofp %bits : i8 to f32
    linalg.yield %f : f32
  } -> !f
  %ones = arith.constant dense<1> : tensor<5xindex>
  %sums = linalg.reduce { arith.addi } ins(%n : tensor<3x5xindex>) outs(%ones : tensor<5xindex>) dimensions = [0]
  %wrapped = arith.muli %nibbles, %nibbles : tensor<3x5xi4>
  %wide = arith.extsi %wrapped : tensor<3x5xi4> to tensor<3x5xi16>
  return %odd, %both, %turned, %floats, %sums, %wrapped, %wide
    : tensor<3xi1>, !b, tensor<5x3xui8>, !f, tensor<5xindex>, tensor<3x5xi4>, tensor<3x5xi16>
}
