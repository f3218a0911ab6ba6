!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.consumed}) {
    transform.bufferization.eliminate_empty_tensors %module : !op
    %done = transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %module
      {allow_return_allocs_from_loops = true, allow_unknown_ops = true,
       bufferize_function_boundaries = true, memcpy_op = "linalg.copy"} : (!op) -> !op
    transform.apply_patterns to %done {
      transform.apply_patterns.canonicalization
    } {apply_cse} : !op
    transform.yield
  }
}
