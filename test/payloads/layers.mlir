// Two dense layers as a front end writes them, a residual, and a softmax.
!x = tensor<9x13xf32>
!w = tensor<13x13xf32>
func.func @layers(%x: !x, %w: !w, %v: !w, %b: tensor<13xf32>) -> (!x, !x) {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : !x
  %e = tensor.empty() : !x
  %ew = tensor.empty() : !w
  %start = linalg.fill ins(%zero : f32) outs(%e : !x) -> !x
  %bias = linalg.broadcast ins(%b : tensor<13xf32>) outs(%e : !x) dimensions = [0]
  %wt = linalg.transpose ins(%w : !w) outs(%ew : !w) permutation = [1, 0]
  %p = linalg.matmul ins(%x, %wt : !x, !w) outs(%start : !x) -> !x
  %q = linalg.add ins(%p, %bias : !x, !x) outs(%e : !x) -> !x
  %h = linalg.max ins(%q, %zeros : !x, !x) outs(%e : !x) -> !x
  %r = linalg.matmul ins(%h, %v : !x, !w) outs(%bias : !x) -> !x
  %s = arith.addf %r, %h : !x
  %t = linalg.softmax dimension(1) ins(%s : !x) outs(%e : !x) -> !x
  return %t, %r : !x, !x
}
