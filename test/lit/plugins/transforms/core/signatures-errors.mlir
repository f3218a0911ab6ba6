// RUN: graft-opt %s --transform-interpreter --allow-unregistered-dialect --split-input-file --verify-diagnostics

// expected-note @below {{when applied to this op}}
module {
  func.func private @external(i32, i32)
  func.func @g(%a: i32, %b: i32) {
    return
  }
  func.func @main(%x: i32, %y: i32) {
    return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match attributes {sym_name = "main"} in %root : (!op) -> !op
    %top = transform.get_parent_op %f : (!op) -> !op
    // expected-error @below {{expected a 'func.func' with a body called @h, got none}}
    %r:2 = transform.graft.func.deduplicate_func_args @h at %top : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
module {
  func.func private @external(i32, i32)
  func.func @g(%a: i32, %b: i32) {
    return
  }
  func.func @main(%x: i32, %y: i32) {
    return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match attributes {sym_name = "main"} in %root : (!op) -> !op
    %top = transform.get_parent_op %f : (!op) -> !op
    // expected-error @below {{called @external, got a declaration}}
    %r:2 = transform.graft.func.deduplicate_func_args @external at %top : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
module {
  func.func private @external(i32, i32)
  func.func @g(%a: i32, %b: i32) {
    return
  }
  func.func @main(%x: i32, %y: i32) {
    return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match attributes {sym_name = "main"} in %root : (!op) -> !op
    %top = transform.get_parent_op %f : (!op) -> !op
    // expected-error @below {{expected a call of @g from another function, got none}}
    %r:2 = transform.graft.func.deduplicate_func_args @g at %top : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
module {
  func.func private @external(i32, i32)
  func.func @g(%a: i32, %b: i32) {
    return
  }
  func.func @main(%x: i32, %y: i32) {
    call @g(%x, %y) : (i32, i32) -> ()
    call @g(%x, %x) : (i32, i32) -> ()
    return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match attributes {sym_name = "main"} in %root : (!op) -> !op
    %top = transform.get_parent_op %f : (!op) -> !op
    // expected-error @below {{expected two arguments of @g that get the same value in every call, got none}}
    %r:2 = transform.graft.func.deduplicate_func_args @g at %top : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
module {
  func.func private @external(i32, i32)
  func.func @g(%a: i32, %b: i32) {
    return
  }
  func.func @main(%x: i32, %y: i32) {
    // expected-note @below {{the use}}
    %p = constant @g : (i32, i32) -> ()
    return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match attributes {sym_name = "main"} in %root : (!op) -> !op
    %top = transform.get_parent_op %f : (!op) -> !op
    // expected-error @below {{expected a function that only 'func.call' names, got 'func.constant'}}
    %r:2 = transform.graft.func.deduplicate_func_args @g at %top : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
module {
  func.func private @external(i32, i32)
  func.func @g(%a: i32, %b: i32) {
    return
  }
  func.func @main(%x: i32, %y: i32) {
    "my.scope"() ({}) : () -> ()
    return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match attributes {sym_name = "main"} in %root : (!op) -> !op
    %top = transform.get_parent_op %f : (!op) -> !op
    // expected-error @below {{got an unregistered op that may hide some}}
    %r:2 = transform.graft.func.deduplicate_func_args @g at %top : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
module {
  func.func private @external(i32, i32)
  func.func @g(%a: i32, %b: i32) {
    return
  }
  func.func @main(%x: i32, %y: i32) {
    return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match attributes {sym_name = "main"} in %root : (!op) -> !op
    %top = transform.get_parent_op %f : (!op) -> !op
    // expected-error @below {{expected 'args_interchange' to be a permutation of 2 positions, got [0, -1]}}
    %r:2 = transform.graft.func.replace_func_signature @g args_interchange = [0, -1] at %top : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
module {
  func.func private @external(i32, i32)
  func.func @g(%a: i32, %b: i32) {
    return
  }
  func.func @main(%x: i32, %y: i32) {
    // expected-note @below {{the call}}
    call @g(%x, %y) : (i32, i32) -> ()
    return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match attributes {sym_name = "main"} in %root : (!op) -> !op
    %top = transform.get_parent_op %f : (!op) -> !op
    // expected-error @below {{expected 'adjust_func_calls' for a function that is called}}
    %r:2 = transform.graft.func.replace_func_signature @g args_interchange = [1, 0] at %top : (!op) -> (!op, !op)
    transform.yield
  }
}
