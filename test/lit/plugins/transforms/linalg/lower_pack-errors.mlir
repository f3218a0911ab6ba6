// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4xi32>, %b: tensor<?x?xi32>, %c: index) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [%c] into %b {target} : tensor<4xi32>
      -> tensor<?x?xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op)
        -> !transform.op<"linalg.pack">
    // expected-error @below {{expected inner tiles of static sizes, got 'tensor<?x?xi32>'}}
    transform.graft.structured.lower_pack %t : (!transform.op<"linalg.pack">)
        -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">,
        !transform.op<"linalg.transpose">)
    transform.yield
  }
}
