// Makes a kernel of each Linalg op on buffers, by the strategy that suits it.

!op = !transform.any_op
!param = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @has_reduction(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_reduction %op : (!op) -> ()
    transform.yield %op : !op
  }

  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    // Reductions go first, since they take their elementwise neighbours along.
    %reductions = transform.collect_matching @has_reduction in %module : (!op) -> !op
    %first = transform.graft.kernel.launch_threads %reductions : (!op) -> !op
    %rest = transform.structured.match interface{LinalgOp} in %module : (!op) -> !op
    %last = transform.graft.kernel.launch_threads %rest : (!op) -> !op
    transform.yield
  }
}
