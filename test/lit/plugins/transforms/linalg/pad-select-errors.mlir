// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x3xf32>) outs(%b : tensor<2xf32>) attrs = {target} {
  ^bb0(%x: f32, %acc: f32):
    %c = arith.cmpf ugt, %x, %acc : f32
    %s = arith.select %c, %x, %acc : f32
    linalg.yield %s : f32
  } -> tensor<2xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected padding that is neutral along loop 1, got values that may change init #0}}
    transform.graft.structured.pad %t pad_to_multiple_of [8]
        {padding_dimensions = [1], copy_back_op = "none"} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
