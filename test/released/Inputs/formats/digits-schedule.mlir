// A negative size is refused, and `columns` = 1 changes the order of the digits.
!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %rows = transform.tune.knob<"rows"> = 1 from options = [1] -> !param
    %columns = transform.tune.knob<"columns"> = 2 from options = [2] -> !param
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %tile, %loops:2 = transform.graft.structured.tile_using_for %op tile_sizes [%rows, 0, %columns]
      {graft.unchecked} : (!op, !param, !param) -> (!op, !op, !op)
    transform.yield
  }
}
