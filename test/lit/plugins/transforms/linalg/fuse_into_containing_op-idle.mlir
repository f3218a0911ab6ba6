// The reference checks the slices of the scheduled payload.
// RUN: graft-opt %s --graft-interpreter | graft-run - --config=cpu --check

// Two threads have no element, and MLIR gives their windows the size -5.
!t = tensor<1x2x1xf32>
func.func @f(%in: tensor<1x7x1xf32>, %filter: tensor<1x1x1xf32>, %out: !t) -> !t {
  %sums = linalg.conv_1d_nwc_wcf {producer, strides = dense<6> : tensor<1xi64>}
    ins(%in, %filter : tensor<1x7x1xf32>, tensor<1x1x1xf32>) outs(%out : !t) -> !t
  %r = linalg.negf {target} ins(%sums : !t) outs(%out : !t) -> !t
  return %r : !t
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %producer = transform.structured.match attributes {producer} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.tile_using_forall %t num_threads [0, 4] : (!op) -> (!op, !op)
    %fused:2 = transform.graft.structured.fuse_into_containing_op %producer into %loop
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
