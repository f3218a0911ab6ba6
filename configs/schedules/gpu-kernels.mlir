// Makes a kernel of each Linalg op on buffers, by the strategy that suits it.

!op = !transform.any_op
!param = !transform.any_param

module attributes {transform.with_named_sequence} {
  // Many columns fill the device with a thread each, and read well that way.
  transform.named_sequence @is_deep_reduction(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_reduction %op {min_depth = 16, max_columns = 65536} : (!op) -> ()
    transform.yield %op : !op
  }

  transform.named_sequence @has_reduction(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_reduction %op {in_order} : (!op) -> ()
    transform.yield %op : !op
  }

  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %threads = transform.tune.knob<"threads"> = 256 from options = [128, 256, 512] -> !param
    %vector_bytes = transform.tune.knob<"vector_bytes"> = 16 from options = [4, 8, 16] -> !param
    %warp_size = transform.tune.knob<"warp_size"> = 32 from options = [0, 32] -> !param
    %shared_bytes = transform.tune.knob<"shared_bytes"> = 49152 from options = [49152] -> !param
    %min_blocks = transform.tune.knob<"min_blocks"> = 1024 from options = [512, 1024, 2048] -> !param
    %max_blocks = transform.tune.knob<"max_blocks"> = 2147483647 from options = [2147483647] -> !param

    // Reductions go first, since they take their elementwise neighbours along.
    %deep = transform.collect_matching @is_deep_reduction in %module : (!op) -> !op
    transform.graft.kernel.launch_reduction %deep
      params(threads = %threads, warp_size = %warp_size, min_blocks = %min_blocks,
             max_blocks = %max_blocks, vector_bytes = %vector_bytes, shared_bytes = %shared_bytes)
      : (!op, !param, !param, !param, !param, !param, !param) -> !op
    %reductions = transform.collect_matching @has_reduction in %module : (!op) -> !op
    transform.graft.kernel.launch_threads %reductions
      params(threads = %threads, max_blocks = %max_blocks) : (!op, !param, !param) -> !op

    %rest = transform.structured.match interface{LinalgOp} in %module : (!op) -> !op
    transform.graft.kernel.launch_threads %rest
      params(threads = %threads, max_blocks = %max_blocks, vector_bytes = %vector_bytes,
             shared_bytes = %shared_bytes)
      : (!op, !param, !param, !param, !param) -> !op
    transform.yield
  }
}
