// The reference checks the slices of the scheduled payload.
// RUN: graft-opt %s --graft-interpreter | graft-run - --config=cpu --check

// The second thread has no tap of the filter, and MLIR gives its window the size -1.
func.func @f(%in: tensor<1x3x1xf32>, %filter: tensor<1x1x1xf32>, %out: tensor<1x3x1xf32>)
    -> tensor<1x3x1xf32> {
  %r = linalg.conv_1d_nwc_wcf {target, dilations = dense<4> : tensor<1xi64>}
    ins(%in, %filter : tensor<1x3x1xf32>, tensor<1x1x1xf32>)
    outs(%out : tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
  return %r : tensor<1x3x1xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %fill, %part, %merge, %loop = transform.graft.structured.tile_reduction_using_forall %t
      by num_threads = [0, 0, 0, 2] : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
