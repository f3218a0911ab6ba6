// Makes a kernel of each Linalg op on buffers, by the strategy that suits it.

!op = !transform.any_op
!param = !transform.any_param

module attributes {transform.with_named_sequence} {
  // Thinner ones read each element about once anyway, as a reduction does.
  transform.named_sequence @is_contraction(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_contraction %op {min_rows = 4, min_columns = 4} : (!op) -> ()
    transform.yield %op : !op
  }

  transform.named_sequence @is_mma_contraction(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_mma_contraction %op : !op
    transform.graft.kernel.match_contraction %op {min_rows = 4, min_columns = 4} : (!op) -> ()
    transform.yield %op : !op
  }

  transform.named_sequence @is_tf32_contraction(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_mma_contraction %op {allow_tf32} : !op
    transform.graft.kernel.match_contraction %op {min_rows = 4, min_columns = 4} : (!op) -> ()
    transform.yield %op : !op
  }

  transform.named_sequence @is_wgmma_contraction(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_wgmma_contraction %op : !op
    transform.graft.kernel.match_contraction %op {min_rows = 4, min_columns = 4} : (!op) -> ()
    transform.yield %op : !op
  }

  transform.named_sequence @launch_wgmma_contractions(%module: !op {transform.readonly}) {
    %wgmma = transform.tune.knob<"wgmma"> = 1 from options = [1] -> !param
    transform.tune.alternatives<"wgmma"> selected_region = %wgmma : !param {
      transform.yield
    }, {
      %tile_m = transform.tune.knob<"wgmma_tile_m"> = 0 from options = [0] -> !param
      %tile_n = transform.tune.knob<"wgmma_tile_n"> = 0 from options = [0] -> !param
      %stages = transform.tune.knob<"wgmma_stages"> = 6 from options = [6] -> !param
      %producer = transform.tune.knob<"wgmma_producer"> = 1 from options = [1] -> !param
      %blocks = transform.tune.knob<"wgmma_blocks"> = 132 from options = [132] -> !param
      %cluster = transform.tune.knob<"wgmma_cluster"> = 2 from options = [2] -> !param
      %parity = transform.tune.knob<"wgmma_parity"> = 1 from options = [1] -> !param
      %tile = transform.merge_handles %tile_m, %tile_n : !param
      %matched = transform.collect_matching @is_wgmma_contraction in %module : (!op) -> !op
      transform.graft.kernel.launch_wgmma_contraction %matched
        params(block_tile = %tile, stages = %stages, producer = %producer, blocks = %blocks,
               cluster = %cluster, parity = %parity)
        : (!op, !param, !param, !param, !param, !param, !param) -> !op
      transform.yield
    }
    transform.yield
  }

  transform.named_sequence @launch_contractions(
      %module: !op {transform.readonly}, %vector_bytes: !param {transform.readonly},
      %shared_bytes: !param {transform.readonly}, %max_blocks: !param {transform.readonly}) {
    %threads = transform.tune.knob<"tile_threads"> = 256 from options = [128, 256] -> !param

    // A config asks for tensor cores, since its later stages must lower their ops.
    %tensor_cores = transform.tune.knob<"tensor_cores"> = 0 from options = [0, 1] -> !param
    transform.tune.alternatives<"tensor_cores"> selected_region = %tensor_cores : !param {
      transform.yield
    }, {
      transform.include @launch_wgmma_contractions failures(propagate) (%module) : (!op) -> ()
      %tile_m = transform.tune.knob<"mma_tile_m"> = 0 from options = [0] -> !param
      %tile_n = transform.tune.knob<"mma_tile_n"> = 0 from options = [0] -> !param
      %tile_k = transform.tune.knob<"mma_tile_k"> = 0 from options = [0] -> !param
      %warp_m = transform.tune.knob<"mma_warp_m"> = 0 from options = [0] -> !param
      %warp_n = transform.tune.knob<"mma_warp_n"> = 0 from options = [0] -> !param
      %stages = transform.tune.knob<"mma_stages"> = 4 from options = [4] -> !param
      %block = transform.merge_handles %tile_m, %tile_n, %tile_k : !param
      %warp = transform.merge_handles %warp_m, %warp_n : !param
      %tf32 = transform.tune.knob<"tf32"> = 0 from options = [0, 1] -> !param
      %matched = transform.tune.alternatives<"tf32"> selected_region = %tf32 : !param -> !op {
        %exact = transform.collect_matching @is_mma_contraction in %module : (!op) -> !op
        transform.yield %exact : !op
      }, {
        %all = transform.collect_matching @is_tf32_contraction in %module : (!op) -> !op
        transform.yield %all : !op
      }
      transform.graft.kernel.launch_mma_contraction %matched
        params(block_tile = %block, warp_tile = %warp, mma_stages = %stages, tile_threads = %threads,
               vector_bytes = %vector_bytes, shared_bytes = %shared_bytes, max_blocks = %max_blocks)
        {allow_tf32} : (!op, !param, !param, !param, !param, !param, !param, !param) -> !op
      transform.yield
    }

    %fixed_tiles = transform.tune.knob<"fixed_tiles"> = 1 from options = [0, 1] -> !param
    %block, %thread = transform.tune.alternatives<"fixed_tiles"> selected_region = %fixed_tiles
        : !param -> !param, !param {
      %block = transform.param.constant [0, 0, 0] -> !param
      %thread = transform.param.constant [0, 0] -> !param
      transform.yield %block, %thread : !param, !param
    }, {
      %tile_m = transform.tune.knob<"tile_m"> = 0 from options = [0] -> !param
      %tile_n = transform.tune.knob<"tile_n"> = 0 from options = [0] -> !param
      %tile_k = transform.tune.knob<"tile_k"> = 0 from options = [0] -> !param
      %thread_m = transform.tune.knob<"thread_m"> = 0 from options = [0] -> !param
      %thread_n = transform.tune.knob<"thread_n"> = 0 from options = [0] -> !param
      %block = transform.merge_handles %tile_m, %tile_n, %tile_k : !param
      %thread = transform.merge_handles %thread_m, %thread_n : !param
      transform.yield %block, %thread : !param, !param
    }
    %contractions = transform.collect_matching @is_contraction in %module : (!op) -> !op
    transform.graft.kernel.launch_fma_contraction %contractions
      params(block_tile = %block, thread_tile = %thread, tile_threads = %threads,
             vector_bytes = %vector_bytes, shared_bytes = %shared_bytes, max_blocks = %max_blocks)
      : (!op, !param, !param, !param, !param, !param, !param) -> !op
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

    transform.graft.kernel.outline_repeated %module : !op

    // A group that is refused is left to the next strategy, and in the end to those of one op.
    %tensor_cores = transform.tune.knob<"tensor_cores"> = 0 from options = [0, 1] -> !param
    transform.sequence %module : !op failures(suppress) {
    ^bb0(%root: !op):
      %softmaxes = transform.structured.match attributes {graft.group_end} in %root : (!op) -> !op
      transform.graft.kernel.launch_attention %softmaxes
        params(tensor_cores = %tensor_cores, warp_size = %warp_size, max_blocks = %max_blocks,
               shared_bytes = %shared_bytes)
        : (!op, !param, !param, !param, !param) -> !op
      %groups = transform.structured.match attributes {graft.group_end} in %root : (!op) -> !op
      transform.graft.kernel.launch_rows %groups
        params(threads = %threads, warp_size = %warp_size, max_blocks = %max_blocks,
               shared_bytes = %shared_bytes)
        : (!op, !param, !param, !param, !param) -> !op
    }

    // Reductions go first, since they take their elementwise neighbours along.
    transform.include @launch_contractions failures(propagate) (%module, %vector_bytes, %shared_bytes, %max_blocks)
      : (!op, !param, !param, !param) -> ()
    // Searching only the Linalg ops spares the matchers the code of the kernels so far.
    %left = transform.structured.match interface{LinalgOp} in %module : (!op) -> !op
    %deep = transform.foreach %left : !op -> !op {
    ^bb0(%op: !op):
      %found = transform.collect_matching @is_deep_reduction in %op : (!op) -> !op
      transform.yield %found : !op
    }
    transform.graft.kernel.launch_reduction %deep
      params(threads = %threads, warp_size = %warp_size, min_blocks = %min_blocks,
             max_blocks = %max_blocks, vector_bytes = %vector_bytes, shared_bytes = %shared_bytes)
      : (!op, !param, !param, !param, !param, !param, !param) -> !op
    %others = transform.structured.match interface{LinalgOp} in %module : (!op) -> !op
    %reductions = transform.foreach %others : !op -> !op {
    ^bb0(%op: !op):
      %found = transform.collect_matching @has_reduction in %op : (!op) -> !op
      transform.yield %found : !op
    }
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
