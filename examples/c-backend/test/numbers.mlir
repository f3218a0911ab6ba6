// What C does otherwise than MLIR: narrow integers wrap, and floats of 16 bits round.
!i4 = tensor<64xi4>
!i16 = tensor<64xi16>
!f32 = tensor<64xf32>
func.func @numbers(%a: !i4, %b: !i16, %c: !i16, %x: !f32) -> (!i16, !i16, !i16, !i16, !i16) {
  %square = arith.muli %a, %a : !i4
  %wide = arith.extsi %square : !i4 to !i16
  %large = arith.constant dense<30011> : !i16
  %wrapped = arith.muli %b, %large : !i16
  %floor = arith.floordivsi %wrapped, %c : !i16
  %ceiling = arith.ceildivsi %wrapped, %c : !i16

  // Powers of the input, from subnormal to infinite. As integers, they are compared exactly.
  %forty = arith.constant dense<40.0> : !f32
  %exponent = arith.mulf %x, %forty : !f32
  %whole = math.floor %exponent : !f32
  %scale = math.exp2 %whole : !f32
  %y = arith.mulf %x, %scale : !f32
  %half = arith.truncf %y : !f32 to tensor<64xf16>
  %twice = arith.addf %half, %half : tensor<64xf16>
  %half_bits = arith.bitcast %twice : tensor<64xf16> to !i16
  %brain = arith.truncf %y : !f32 to tensor<64xbf16>
  %product = arith.mulf %brain, %brain : tensor<64xbf16>
  %brain_bits = arith.bitcast %product : tensor<64xbf16> to !i16
  return %wide, %floor, %ceiling, %half_bits, %brain_bits : !i16, !i16, !i16, !i16, !i16
}
