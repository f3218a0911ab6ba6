// A loop that swaps its tensors, with a branch, a slice and a constant.
!v = tensor<4xf32>
func.func @loops(%a: !v, %b: !v, %flag: i1) -> (!v, tensor<2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %weights = arith.constant dense<[0.5, -1.25, 1.0e-3, 2.0]> : !v
  %last, %before = scf.for %i = %c0 to %c5 step %c1 iter_args(%p = %a, %q = %b) -> (!v, !v) {
    %next = scf.if %flag -> !v {
      %sum = arith.addf %p, %q : !v
      scf.yield %sum : !v
    } else {
      %product = arith.mulf %q, %weights : !v
      scf.yield %product : !v
    }
    scf.yield %next, %p : !v, !v
  }
  %odd = tensor.extract_slice %before[1] [2] [2] : !v to tensor<2xf32>
  return %last, %odd : !v, tensor<2xf32>
}
