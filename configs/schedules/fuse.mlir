// Fuses the Linalg ops of each function, and puts them on buffers.

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.consumed}) {
    %functions = transform.structured.match ops{["func.func"]} in %module : (!op) -> !op
    %folded = transform.graft.structured.fold_views %functions : (!op) -> !op
    %inline_pads = transform.tune.knob<"inline_pads"> = 0 from options = [0, 1] -> !transform.any_param
    %fused = transform.graft.structured.fuse_elementwise %folded params(inline_pads = %inline_pads)
      : (!op, !transform.any_param) -> !op
    %grouped = transform.graft.structured.group_rows %fused : (!op) -> !op
    %assigned = transform.graft.structured.assign_buffers %grouped : (!op) -> !op
    // This takes what is left, such as loops that carry tensors.
    %done = transform.graft.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %module
      {allow_return_allocs_from_loops = true, allow_unknown_ops = true,
       bufferize_function_boundaries = true, memcpy_op = "linalg.copy"} : (!op) -> !op
    transform.apply_patterns to %done {
      transform.apply_patterns.canonicalization
    } {apply_cse} : !op
    transform.yield
  }
}
