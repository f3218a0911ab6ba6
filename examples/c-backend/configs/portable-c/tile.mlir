// Moves each matmul's sum outside a block of its result. The innermost loop then runs along a row,
// which a C compiler can vectorize.

!op = !transform.any_op
!param = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %rows = transform.tune.knob<"rows"> = 8 from options = [2, 8, 32] -> !param
    %columns = transform.tune.knob<"columns"> = 256 from options = [64, 256, 1024] -> !param
    %matmuls = transform.structured.match ops{["linalg.matmul"]} in %module : (!op) -> !op
    // A matmul that the step refuses stays as it is.
    transform.sequence %matmuls : !op failures(suppress) {
    ^bb0(%all: !op):
      %blocks, %loops:3 = transform.structured.tile_using_for %all tile_sizes [%rows, %columns, 1]
        : (!op, !param, !param) -> (!op, !op, !op, !op)
    }
    transform.yield
  }
}
