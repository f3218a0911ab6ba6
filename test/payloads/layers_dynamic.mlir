// layers.mlir with dynamic extents, and sizes that are read from the results of ops.
!x = tensor<?x?xf32>
!w = tensor<?x?xf32>
func.func @layers_dynamic(%x: !x, %w: !w, %v: !w, %b: tensor<?xf32>) -> (!x, !x) {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : !x
  %n = tensor.dim %w, %c0 : !w
  %k = tensor.dim %w, %c1 : !w
  %zeros = tensor.splat %zero[%m, %n] : !x
  %e = tensor.empty(%m, %n) : !x
  %ew = tensor.empty(%k, %n) : !w
  %start = linalg.fill ins(%zero : f32) outs(%e : !x) -> !x
  %bias = linalg.broadcast ins(%b : tensor<?xf32>) outs(%e : !x) dimensions = [0]
  %wt = linalg.transpose ins(%w : !w) outs(%ew : !w) permutation = [1, 0]
  %p = linalg.matmul ins(%x, %wt : !x, !w) outs(%start : !x) -> !x
  %q = linalg.add ins(%p, %bias : !x, !x) outs(%e : !x) -> !x
  %rows = tensor.dim %q, %c0 : !x
  %columns = tensor.dim %p, %c1 : !x
  %again = tensor.empty(%rows, %columns) : !x
  %h = linalg.max ins(%q, %zeros : !x, !x) outs(%again : !x) -> !x
  %r = linalg.matmul ins(%h, %v : !x, !w) outs(%bias : !x) -> !x
  %s = arith.addf %r, %h : !x
  %t = linalg.softmax dimension(1) ins(%s : !x) outs(%e : !x) -> !x
  return %t, %r : !x, !x
}
