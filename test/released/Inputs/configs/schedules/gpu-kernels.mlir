// Makes a kernel of each Linalg op on buffers, by the strategy that suits it.

!op = !transform.any_op
!param = !transform.any_param

module attributes {transform.with_named_sequence} {
  // Thinner ones read each element about once anyway, as a reduction does.
  transform.named_sequence @is_contraction(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_contraction %op {min_rows = 4, min_columns = 4} : (!op) -> ()
    transform.yield %op : !op
  }

  transform.named_sequence @launch_contractions(
      %module: !op {transform.readonly}, %vector_bytes: !param {transform.readonly},
      %shared_bytes: !param {transform.readonly}, %max_blocks: !param {transform.readonly}) {
    %chip = transform.tune.knob<"chip"> = "" from options = [""] -> !param
    %tensor_cores = transform.tune.knob<"tensor_cores"> = 1 from options = [0, 1] -> !param
    %threads = transform.tune.knob<"tile_threads"> = 256 from options = [128, 256] -> !param
    %tile_m = transform.tune.knob<"tile_m"> = 0 from options = [0] -> !param
    %tile_n = transform.tune.knob<"tile_n"> = 0 from options = [0] -> !param
    %tile_k = transform.tune.knob<"tile_k"> = 0 from options = [0] -> !param
    %thread_m = transform.tune.knob<"thread_m"> = 0 from options = [0] -> !param
    %thread_n = transform.tune.knob<"thread_n"> = 0 from options = [0] -> !param
    %mma_m = transform.tune.knob<"mma_tile_m"> = 0 from options = [0] -> !param
    %mma_n = transform.tune.knob<"mma_tile_n"> = 0 from options = [0] -> !param
    %mma_k = transform.tune.knob<"mma_tile_k"> = 0 from options = [0] -> !param
    %warp_m = transform.tune.knob<"mma_warp_m"> = 0 from options = [0] -> !param
    %warp_n = transform.tune.knob<"mma_warp_n"> = 0 from options = [0] -> !param
    %stages = transform.tune.knob<"mma_stages"> = 4 from options = [4] -> !param

    %contractions = transform.collect_matching @is_contraction in %module : (!op) -> !op
    transform.graft.kernel.launch_contraction %contractions
      params(tile_m = %tile_m, tile_n = %tile_n, tile_k = %tile_k, thread_m = %thread_m, thread_n = %thread_n,
             mma_tile_m = %mma_m, mma_tile_n = %mma_n, mma_tile_k = %mma_k,
             mma_warp_m = %warp_m, mma_warp_n = %warp_n, mma_stages = %stages,
             chip = %chip, tensor_cores = %tensor_cores, tile_threads = %threads,
             vector_bytes = %vector_bytes, shared_bytes = %shared_bytes, max_blocks = %max_blocks)
      {unset_sizes = array<i64: 128, 64, 16, 8, 4>}  // The defaults of cuda.yaml.
      : (!op, !param, !param, !param, !param, !param, !param, !param, !param, !param,
         !param, !param, !param, !param, !param, !param, !param, !param) -> !op
    transform.yield
  }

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
    transform.include @launch_contractions failures(propagate) (%module, %vector_bytes, %shared_bytes, %max_blocks)
      : (!op, !param, !param, !param) -> ()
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
