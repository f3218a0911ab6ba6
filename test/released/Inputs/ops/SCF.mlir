!op = !transform.any_op
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c4 {
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%n]
    vector.print %size : index
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root
      : (!op) -> !transform.op<"scf.for">
    %main, %rest = transform.graft.loop.peel %loop : (!transform.op<"scf.for">) -> (!op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %x = memref.load %a[%i] : memref<8xf32>
    memref.store %x, %b[%i] : memref<8xf32>
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root
      : (!op) -> !transform.op<"scf.for">
    %new = transform.graft.loop.pipeline %loop : (!transform.op<"scf.for">) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 5 {
    vector.print %i : index
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["affine.for"]} in %root : (!op) -> !op
    transform.graft.loop.unroll %loop {factor = 2} : !op
    transform.yield
  }
}
