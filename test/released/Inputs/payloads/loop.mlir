// TOSA ops in a loop whose count is an argument.
!v = tensor<7xf32>
func.func @loop(%x: !v, %count: i32) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = math.absi %count : i32
  %n = arith.index_cast %size : i32 to index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> !v {
    %next = tosa.add %h, %x : (!v, !v) -> !v
    scf.yield %next : !v
  }
  %result = tosa.maximum %last, %x : (!v, !v) -> !v
  return %result : !v
}
