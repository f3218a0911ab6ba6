// The twin, unlike MLIR's pass, keeps the rest of an init that an op writes only in part.

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op {transform.consumed}) {
    %done = transform.graft.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %module
      {allow_return_allocs_from_loops = true, allow_unknown_ops = true, bufferize_function_boundaries = true}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
