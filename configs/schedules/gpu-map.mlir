// Turns what gpu-tile.mlir made into kernels: buffers, launches, shared memory and plain vectors.
// After gpu-kernels.mlir, which makes the launches itself, only the vectors are left.

!op = !transform.any_op
!param = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @clean(%root: !op {transform.readonly}) {
    transform.apply_patterns to %root {
      transform.apply_patterns.canonicalization
    } {apply_cse} : !op
    transform.yield
  }

  // Each kernel writes its result straight to where it is wanted, without the padding.
  transform.named_sequence @write_in_place(%function: !op {transform.readonly}) {
    %transfers = transform.structured.match ops{["vector.transfer_read", "vector.transfer_write"]} in %function
      : (!op) -> !op
    transform.graft.memref.fold_subviews %transfers : !op
    transform.include @clean failures(propagate) (%function) : (!op) -> ()

    %allocs = transform.structured.match ops{["memref.alloc"]} in %function : (!op) -> !op
    // What cannot be forwarded is left for the target to name.
    transform.sequence %function : !op failures(suppress) {
    ^bb0(%same: !op):
      %trimmed = transform.graft.memref.trim_alloc %allocs : (!op) -> !op
      %copies = transform.structured.match ops{["memref.copy"]} in %same : (!op) -> !op
      transform.graft.memref.elide_copy %copies : !op
    }
    transform.yield
  }

  transform.named_sequence @launch(%function: !op {transform.readonly}) {
    %blocks = transform.structured.match attributes {kernel} in %function : (!op) -> !op
    %launches = transform.graft.gpu.map_forall_to_blocks %blocks generate_gpu_launch : (!op) -> !op
    %kernels = transform.graft.gpu.map_nested_forall_to_threads %launches
      sync_after_distribute = false : (!op) -> !op
    transform.include @clean failures(propagate) (%function) : (!op) -> ()

    %loops = transform.structured.match attributes {products} in %function : (!op) -> !op
    transform.graft.gpu.stage_reads %loops : !op
    // Let each product and its sum become one FMA.
    %contract = transform.param.constant #arith.fastmath<contract> -> !param
    transform.foreach %loops : !op {
    ^bb0(%loop: !op):
      %arithmetic = transform.structured.match ops{["arith.mulf", "arith.addf"]} in %loop : (!op) -> !op
      transform.annotate %arithmetic "fastmath" = %contract : !op, !param
    }
    transform.yield
  }

  transform.named_sequence @lower_vectors(%function: !op {transform.readonly}) {
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.lower_masked_transfers
      transform.apply_patterns.vector.drop_unit_dims_with_shape_cast
      transform.apply_patterns.vector.lower_multi_reduction lowering_strategy = "innerparallel"
      transform.apply_patterns.canonicalization
    } : !op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.transfer_permutation_patterns
    } : !op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.transfer_to_scf max_transfer_rank = 1 full_unroll = true
    } : !op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.materialize_masks
      transform.apply_patterns.vector.lower_transfer max_transfer_rank = 1
      transform.apply_patterns.vector.lower_broadcast
      transform.apply_patterns.vector.lower_transpose
      transform.apply_patterns.vector.lower_shape_cast
    } : !op
    transform.yield
  }

  transform.named_sequence @__transform_main(%module: !op {transform.consumed}) {
    %bufferized = transform.bufferization.one_shot_bufferize %module : (!op) -> !op
    %unmapped = transform.structured.match ops{["scf.forall", "memref.copy"]} in %bufferized : (!op) -> !op
    %tiled = transform.get_parent_op %unmapped {op_name = "func.func", deduplicate, allow_empty_results}
      : (!op) -> !op
    transform.foreach %tiled : !op {
    ^bb0(%function: !op):
      transform.include @clean failures(propagate) (%function) : (!op) -> ()
      transform.include @write_in_place failures(propagate) (%function) : (!op) -> ()
      transform.include @launch failures(propagate) (%function) : (!op) -> ()
    }
    %functions = transform.structured.match ops{["func.func"]} in %bufferized : (!op) -> !op
    transform.apply_patterns to %functions {
      transform.apply_patterns.canonicalization
    } : !op
    %vectors = transform.structured.match
      ops{["vector.transfer_read", "vector.transfer_write", "vector.multi_reduction", "vector.transpose",
           "vector.shape_cast", "vector.create_mask"]} in %bufferized : (!op) -> !op
    %unlowered = transform.get_parent_op %vectors {op_name = "func.func", deduplicate, allow_empty_results}
      : (!op) -> !op
    transform.include @lower_vectors failures(propagate) (%unlowered) : (!op) -> ()
    transform.yield
  }
}
