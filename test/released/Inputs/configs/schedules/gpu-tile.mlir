// Tiles each contraction, with its fill and the elementwise ops that follow, on tensors:
//
//   forall blocks (tile_m x tile_n)
//     forall threads (thread_m x thread_n)
//       for k in steps of tile_k
//         for k in steps of 1: one outer product into the thread's registers
//       the elementwise ops, still in registers
//
// Shapes are padded to whole tiles, and the padding is left to the vector reads and writes.
// gpu-map.mlir finds the loops by their marks, `kernel` and `products`.

!op = !transform.any_op
!param = !transform.any_param
!count = !transform.param<i64>

module attributes {transform.with_named_sequence} {
  // An op that indexes by plain loops, sums over some of them, and keeps others for the threads.
  transform.named_sequence @has_contraction_loops(%op: !op {transform.readonly}) -> !op {
    transform.match.structured %op : !op {
    ^bb0(%sum: !op):
      transform.match.structured.input %sum[all] {projected_permutation} : !op
      transform.match.structured.init %sum[all] {projected_permutation} : !op
      %batch, %m, %n, %k = transform.match.structured.classify_contraction_dims %sum
        : (!op) -> (!param, !param, !param, !param)
      %kept = transform.merge_handles %batch, %m, %n : !param
      %num_kept = transform.num_associations %kept : (!param) -> !count
      %num_summed = transform.num_associations %k : (!param) -> !count
      %none = transform.param.constant 0 -> !count
      transform.match.param.cmpi gt %num_kept, %none : !count
      transform.match.param.cmpi gt %num_summed, %none : !count
    }
    transform.yield %op : !op
  }

  transform.named_sequence @has_float_products(%op: !op {transform.readonly}) -> !op {
    transform.match.structured %op : !op {
    ^bb0(%sum: !op):
      transform.match.structured.body %sum {contraction = ["arith.mulf", "arith.addf"]} : !op
    }
    transform.yield %op : !op
  }

  transform.named_sequence @has_integer_products(%op: !op {transform.readonly}) -> !op {
    transform.match.structured %op : !op {
    ^bb0(%sum: !op):
      transform.match.structured.body %sum {contraction = ["arith.muli", "arith.addi"]} : !op
    }
    transform.yield %op : !op
  }

  // The sums of products in %scope, whether they are named ops or linalg.generic.
  transform.named_sequence @contractions(%scope: !op {transform.readonly}) -> !op {
    %shaped = transform.collect_matching @has_contraction_loops in %scope : (!op) -> !op
    %floats = transform.collect_matching @has_float_products in %shaped : (!op) -> !op
    %integers = transform.collect_matching @has_integer_products in %shaped : (!op) -> !op
    %all = transform.merge_handles %floats, %integers : !op
    transform.yield %all : !op
  }

  transform.named_sequence @tile(%contraction: !op {transform.consumed},
                                 %block: !param {transform.readonly},
                                 %thread: !param {transform.readonly},
                                 %depth: !param {transform.readonly}) {
    %root, %producers = transform.graft.structured.group_epilogue %contraction
      params(multiples = %block, reduction_multiple = %depth) : (!op, !param, !param) -> (!op, !op)

    // Batch dimensions go to the grid, one index a block.
    %block_sizes = transform.graft.structured.loop_sizes %root params(parallel = %block) {outer = 1}
      : (!op, !param) -> !param
    %block_root, %blocks = transform.graft.structured.tile_using_forall %root tile_sizes *(%block_sizes)
      : (!op, !param) -> (!op, !op)
    transform.graft.gpu.assign_mapping %blocks to "blocks" : !op
    transform.annotate %blocks "kernel" : !op
    %block_producers, %kernel = transform.structured.fuse_into_containing_op %producers into %blocks
      : (!op, !op) -> (!op, !op)

    %thread_sizes = transform.graft.structured.loop_sizes %block_root params(parallel = %thread)
      : (!op, !param) -> !param
    %thread_root, %threads = transform.graft.structured.tile_using_forall %block_root
      tile_sizes *(%thread_sizes) : (!op, !param) -> (!op, !op)
    transform.graft.gpu.assign_mapping %threads to "threads" : !op
    %thread_producers, %body = transform.structured.fuse_into_containing_op %block_producers into %threads
      : (!op, !op) -> (!op, !op)
    transform.apply_dce to %kernel : !op
    transform.apply_cse to %kernel : !op

    %sum = transform.include @contractions failures(propagate) (%body) : (!op) -> !op
    %outer_sizes = transform.graft.structured.loop_sizes %sum params(reduction = %depth) {outer = 1}
      : (!op, !param) -> !param
    %slab, %outer_loops = transform.graft.structured.tile_using_for %sum params(tile_sizes = %outer_sizes)
      : (!op, !param) -> (!op, !op)
    %inner_sizes = transform.graft.structured.loop_sizes %slab {reduction = [1]} : (!op) -> !param
    %product, %inner_loop = transform.graft.structured.tile_using_for %slab params(tile_sizes = %inner_sizes)
      : (!op, !param) -> (!op, !op)
    transform.annotate %inner_loop "products" : !op

    %ops = transform.structured.match interface{LinalgOp} in %body : (!op) -> !op
    transform.structured.vectorize %ops : !op
    transform.yield
  }

  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %tile_m = transform.tune.knob<"tile_m"> = 128 from options = [128] -> !param
    %tile_n = transform.tune.knob<"tile_n"> = 64 from options = [64] -> !param
    %tile_k = transform.tune.knob<"tile_k"> = 16 from options = [16] -> !param
    %thread_m = transform.tune.knob<"thread_m"> = 8 from options = [8] -> !param
    %thread_n = transform.tune.knob<"thread_n"> = 4 from options = [4] -> !param
    transform.graft.param.require_multiple %tile_m of %thread_m, "thread_m must divide tile_m" : !param, !param
    transform.graft.param.require_multiple %tile_n of %thread_n, "thread_n must divide tile_n" : !param, !param
    %block = transform.merge_handles %tile_m, %tile_n : !param
    %thread = transform.merge_handles %thread_m, %thread_n : !param

    %functions = transform.structured.match ops{["func.func"]} in %module : (!op) -> !op
    transform.foreach %functions : !op {
    ^bb0(%function: !op):
      %contractions = transform.include @contractions failures(propagate) (%function) : (!op) -> !op
      transform.foreach %contractions : !op {
      ^bb0(%contraction: !op):
        transform.include @tile failures(propagate) (%contraction, %block, %thread, %tile_k)
          : (!op, !param, !param, !param) -> ()
      }

      // Keep the sums in registers across the loops over k.
      transform.apply_cse to %function : !op
      %loops = transform.structured.match ops{["scf.for"]} in %function : (!op) -> !op
      transform.apply_licm to %loops : !op
      transform.loop.hoist_loop_invariant_subsets %loops : !op
      transform.apply_patterns to %function {
        transform.apply_patterns.canonicalization
        transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers
      } {apply_cse} : !op

      %foralls = transform.structured.match ops{["scf.forall"]} in %function : (!op) -> !op
      transform.graft.structured.write_in_place %foralls : !op
      transform.apply_dce to %function : !op
      %pads = transform.structured.match ops{["tensor.pad"]} in %function : (!op) -> !op
      transform.graft.structured.fold_pad_into_reads %pads : !op
    }
    transform.yield
  }
}
