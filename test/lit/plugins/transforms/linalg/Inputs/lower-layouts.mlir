// Lowers, with upstream's steps, the ops for which there is no pass.

!op = !transform.any_op
!pack = !transform.op<"linalg.pack">
!unpack = !transform.op<"linalg.unpack">
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %w = transform.structured.match ops{["linalg.winograd_filter_transform",
      "linalg.winograd_input_transform", "linalg.winograd_output_transform"]} in %root
      : (!op) -> !op
    transform.structured.decompose_winograd_op %w : (!op) -> !op
    %p = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !pack
    transform.structured.lower_pack %p : (!pack) -> (!transform.op<"tensor.pad">,
      !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    %u = transform.structured.match ops{["linalg.unpack"]} in %root : (!op) -> !unpack
    transform.structured.lower_unpack %u {lowerUnpadLikeWithExtractSlice = false} : (!unpack)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
          !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    transform.yield
  }
}
