// Chooses where the temporaries of each function lie, and what it computes only once.

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %module : (!op) -> !op
    // First, so that a filter which is computed from constants counts as one.
    %early = transform.graft.kernel.prepare_constants %functions : (!op) -> !op
    %moved = transform.graft.kernel.move_channels_last %early : (!op) -> !op
    %padded = transform.graft.kernel.pad_in_place %moved : (!op) -> !op
    // Again, for the depthwise filters, which now run across their results.
    %done = transform.graft.kernel.prepare_constants %padded : (!op) -> !op
    transform.yield
  }
}
