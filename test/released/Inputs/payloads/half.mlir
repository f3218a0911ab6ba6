// A product for tensor cores, with elementwise ops after it.
!c = tensor<32x32xf32>
func.func @half(%left: memref<32x32xf16>, %right: memref<32x32xf16>) -> !c {
  %a = bufferization.to_tensor %left restrict : memref<32x32xf16> to tensor<32x32xf16>
  %b = bufferization.to_tensor %right restrict : memref<32x32xf16> to tensor<32x32xf16>
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : !c
  %c = linalg.fill ins(%zero : f32) outs(%e : !c) -> !c
  %p = linalg.matmul ins(%a, %b : tensor<32x32xf16>, tensor<32x32xf16>) outs(%c : !c) -> !c
  %negated = linalg.negf ins(%p : !c) outs(%e : !c) -> !c
  %square = linalg.square ins(%negated : !c) outs(%e : !c) -> !c
  return %square : !c
}
