// Gives each product of f32 to tile_6x16. The stage `kernels` then takes the other ops.

!op = !transform.any_op
!param = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @is_mine(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_contraction %op {min_rows = 4, min_columns = 8} : (!op) -> ()
    transform.graft.kernel.match_sum_type %op is f32 : !op
    transform.graft.kernel.match_vectorizable %op : !op
    transform.yield %op : !op
  }

  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %threads = transform.tune.knob<"threads"> = 1 from options = [1] -> !param
    %columns = transform.tune.knob<"block_columns"> = 0 from options = [0] -> !param
    %depth = transform.tune.knob<"block_depth"> = 0 from options = [0] -> !param

    %products = transform.collect_matching @is_mine in %module : (!op) -> !op
    %packed = transform.graft.kernel.pack_constants %products {tile_columns = 16} : (!op) -> !op
    %calls = transform.graft.kernel.multiply_with %packed
      params(threads = %threads, block_columns = %columns, block_depth = %depth)
      {micro_kernel = "tile_6x16", element_type = f32, tile_rows = 6, tile_columns = 16}
      : (!op, !param, !param, !param) -> !op
    transform.yield
  }
}
