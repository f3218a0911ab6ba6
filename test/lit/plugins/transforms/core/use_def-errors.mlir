// RUN: %{stock-core} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: i32) -> i32 {
  // expected-note @below {{when applied to this op}}
  %square = arith.muli %a, %a {target} : i32
  return %square : i32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op with result #1, got one with 1}}
    %u = transform.graft.get_consumers_of_result %t[1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: i32) -> i32 {
  // expected-note @below {{when applied to this op}}
  %square = arith.muli %a, %a {target} : i32
  return %square : i32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{got -1}}
    %u = transform.graft.get_producer_of_operand %t[-1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: i32) -> i32 {
  // expected-note @below {{when applied to this op}}
  %square = arith.muli %a, %a {target} : i32
  return %square : i32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a producer for operand #0, got a block argument}}
    %u = transform.graft.get_producer_of_operand %t[0] : (!op) -> !op
    transform.yield
  }
}
