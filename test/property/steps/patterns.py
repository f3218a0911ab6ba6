"""The step that applies MLIR's sets of patterns."""

SETS = (
    *["canonicalization"] * 6,
    "linalg.decompose_pack_unpack",
    "linalg.decompose_pad",
    "linalg.erase_unnecessary_inputs",
    "linalg.fold_add_into_dest",
    "linalg.fold_unit_extent_dims_via_reshapes",
    "linalg.fold_unit_extent_dims_via_slices",
    "linalg.pad_vectorization",
    "linalg.tiling_canonicalization",
    "memref.fold_memref_alias_ops",
    "scf.for_loop_canonicalization",
    "tensor.fold_into_pack_and_unpack",
    "tensor.fold_tensor_empty",
    "tensor.fold_tensor_subset_ops",
    "tensor.merge_consecutive_insert_extract_slice",
    "tensor.reassociative_reshape_folding",
    "vector.cast_away_vector_leading_one_dim",
    "vector.drop_unit_dims_with_shape_cast",
    "vector.lower_masked_transfers",
    "vector.rank_reducing_subview_patterns",
    "vector.reduction_to_contract",
    "vector.split_transfer_full_partial",
    "vector.transfer_permutation_patterns",
)


def apply_patterns(w):
    names = w.rng.sample(SETS, w.rng.randint(1, 3))
    sets = " ".join(f"transform.apply_patterns.{name}" for name in names)
    target, attributes = w.function(), w.flags("apply_cse")
    if w.chance(0.1):
        attributes.append(w.setting("max_iterations", w.integer(20, bad=(1, -2))))
    w.write(f"apply_patterns to {target} {{ {sets} }}", attributes, "!op", 0, typed_params=True)
    return w.finish()
