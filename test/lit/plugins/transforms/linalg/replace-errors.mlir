// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op with no operands that is isolated from above, got 'linalg.copy'}}
    %0 = transform.graft.structured.replace %t { %c = arith.constant 1 : i32 } : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f() {
  // expected-note @below {{when applied to this op}}
  %c = arith.constant 1 : i32
  vector.print %c : i32
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    // expected-error @below {{expected a replacement with result #0 of type 'i32', got 'f32'}}
    %0 = transform.graft.structured.replace %t { %c = arith.constant 1.0 : f32 } : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f() {
  // expected-note @below {{when applied to this op}}
  %c = arith.constant 1 : i32
  vector.print %c : i32
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    // expected-error @below {{expected a replacement with result #0 of type 'i32', got none}}
    %0 = transform.graft.structured.replace %t { gpu.barrier } : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
transform.sequence failures(propagate) {
^bb0(%t: !op):
  // expected-error @below {{expected a region of one op, with no operands, that is isolated from above}}
  %0 = transform.graft.structured.replace %t { %a = arith.constant 1 : i32  %b = arith.constant 2 : i32 } : (!op) -> !op
}

// -----

func.func @f() {
  // expected-note @below {{when applied to this op}}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["func.return"]} in %root : (!op) -> !op
    // expected-error @below {{expected two terminators or none, got 'func.return' and 'gpu.barrier'}}
    %0 = transform.graft.structured.replace %t { gpu.barrier } : (!op) -> !op
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
func.func private @g()
func.func @f() {
  call @g() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {sym_name = "g"} in %root : (!op) -> !op
    // expected-error @below {{expected a symbol that is not in use, got @g}}
    %0 = transform.graft.structured.replace %t { builtin.module {} } : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f() {
  // expected-note @below {{when applied to this op}}
  gpu.barrier
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func private @g()
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["gpu.barrier"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be replaced by this one, got 'gpu.barrier': 'func.call' op 'g' does not reference a valid function}}
    %0 = transform.graft.structured.replace %t { func.call @g() : () -> () } : (!op) -> !op
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
module @library attributes {transform.with_named_sequence} {
  transform.named_sequence @helper() {
    transform.yield
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {sym_name = "library"} in %root : (!op) -> !op
    // expected-error @below {{expected an op that has a parent and holds no schedule, got 'builtin.module'}}
    %0 = transform.graft.structured.replace %t { builtin.module {} } : (!op) -> !op
    transform.yield
  }
}
