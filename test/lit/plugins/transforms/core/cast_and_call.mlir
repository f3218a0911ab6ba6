// RUN: graft-opt %s --transform-interpreter | FileCheck %s

func.func private @twice(tensor<?xf32>) -> tensor<?xf32>

// The value is both the input and the output.
// CHECK:      %[[OLD:.*]] = math.exp
// CHECK-NEXT: %[[IN:.*]] = tensor.cast %[[OLD]]
// CHECK-NEXT: %[[CALL:.*]] = call @twice(%[[IN]])
// CHECK-NEXT: %[[OUT:.*]] = tensor.cast %[[CALL]]
// CHECK-NEXT: return %[[OUT]]
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = math.exp %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    %call = transform.graft.func.cast_and_call @twice(%y) -> %y after %exp {
      transform.type_conversion.tensor.cast_shape_dynamic_dims
    } : (!op, !transform.any_value, !transform.any_value) -> !op
    transform.yield
  }
}
