// Makes a kernel of each Linalg op on buffers, by the strategy that suits it. An op that none
// takes becomes plain loops in a later stage.

!op = !transform.any_op
!param = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @is_matvec(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_dot_products %op {max_rows = 4} : (!op) -> ()
    transform.yield %op : !op
  }

  // With fewer rows or columns, packing would cost more than it saves.
  transform.named_sequence @is_product(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_contraction %op {min_rows = 2, min_columns = 4} : (!op) -> ()
    transform.graft.kernel.match_vectorizable %op : !op
    transform.yield %op : !op
  }

  transform.named_sequence @is_windowed(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_windows %op : !op
    transform.yield %op : !op
  }

  transform.named_sequence @is_reduction(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_reduction %op {in_order} : (!op) -> ()
    transform.graft.kernel.match_vectorizable %op : !op
    transform.yield %op : !op
  }

  transform.named_sequence @is_vectorizable(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_vectorizable %op : !op
    transform.yield %op : !op
  }

  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %threads = transform.tune.knob<"threads"> = 1 from options = [1] -> !param
    %rows = transform.tune.knob<"tile_rows"> = 0 from options = [0] -> !param
    %vectors = transform.tune.knob<"tile_vectors"> = 0 from options = [0] -> !param
    %columns = transform.tune.knob<"block_columns"> = 0 from options = [0] -> !param
    %depth = transform.tune.knob<"block_depth"> = 0 from options = [0] -> !param
    %unroll = transform.tune.knob<"unroll"> = 0 from options = [0] -> !param

    // A group that is refused is left to the next strategy, and in the end to those of one op.
    transform.sequence %module : !op failures(suppress) {
    ^bb0(%root: !op):
      %softmaxes = transform.structured.match attributes {graft.group_end} in %root : (!op) -> !op
      transform.graft.kernel.vectorize_attention %softmaxes params(threads = %threads)
        : (!op, !param) -> !op
      %groups = transform.structured.match attributes {graft.group_end} in %root : (!op) -> !op
      transform.graft.kernel.vectorize_rows %groups params(threads = %threads) : (!op, !param) -> !op
    }

    // Reductions go first, since they take their elementwise neighbours along.
    %matvecs = transform.collect_matching @is_matvec in %module : (!op) -> !op
    %dots = transform.graft.kernel.dot_products %matvecs params(threads = %threads)
      : (!op, !param) -> !op
    %products = transform.collect_matching @is_product in %module : (!op) -> !op
    %packed = transform.graft.kernel.pack_constants %products params(tile_vectors = %vectors)
      : (!op, !param) -> !op
    %first = transform.graft.kernel.multiply_panels %packed
      params(threads = %threads, tile_rows = %rows, tile_vectors = %vectors,
             block_columns = %columns, block_depth = %depth, unroll = %unroll)
      : (!op, !param, !param, !param, !param, !param, !param) -> !op
    %windowed = transform.collect_matching @is_windowed in %module : (!op) -> !op
    %slid = transform.graft.kernel.slide_windows %windowed params(threads = %threads)
      : (!op, !param) -> !op
    %reductions = transform.collect_matching @is_reduction in %module : (!op) -> !op
    %second = transform.graft.kernel.vectorize_loops %reductions params(threads = %threads)
      : (!op, !param) -> !op
    %rest = transform.collect_matching @is_vectorizable in %module : (!op) -> !op
    %last = transform.graft.kernel.vectorize_loops %rest params(threads = %threads)
      : (!op, !param) -> !op
    transform.graft.kernel.outline_loops %module : !op
    transform.yield
  }
}
