// A product of complex matrices, which graft-run passes as their two parts.
!f = tensor<5x5xf32>
!c = tensor<5x5xcomplex<f32>>
func.func @complex(%re: !f, %im: !f) -> (!f, !f) {
  %e = tensor.empty() : !c
  %z = linalg.map ins(%re, %im : !f, !f) outs(%e : !c) (%x: f32, %y: f32, %old: complex<f32>) {
    %w = complex.create %x, %y : complex<f32>
    linalg.yield %w : complex<f32>
  }
  %start = arith.constant dense<(1.0, -1.0)> : !c
  %p = linalg.matmul ins(%z, %z : !c, !c) outs(%start : !c) -> !c
  %abs = linalg.map ins(%p : !c) outs(%re : !f) (%w: complex<f32>, %old: f32) {
    %x = complex.abs %w : complex<f32>
    linalg.yield %x : f32
  }
  %ratio = linalg.map ins(%p, %z : !c, !c) outs(%re : !f) (%v: complex<f32>, %w: complex<f32>, %old: f32) {
    %exp = complex.exp %w : complex<f32>
    %q = complex.div %v, %exp : complex<f32>
    %x = complex.im %q : complex<f32>
    linalg.yield %x : f32
  }
  return %abs, %ratio : !f, !f
}
