// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-test} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
!param = !transform.any_param
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant 0 -> !param
    // expected-error @below {{expected the number to be positive, got 0}}
    transform.graft.test_read_numbers "int" [%p] for %t {min = 1} : !op, !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant 5 -> !param
    // expected-error @below {{expected the number to be from 2 to 4, got 5}}
    transform.graft.test_read_numbers "int" [%p] for %t {min = 2, max = 4} : !op, !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant "four" -> !param
    // expected-error @below {{expected the number to be an integer, got "four"}}
    transform.graft.test_read_numbers "int" [%p] for %t : !op, !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant true -> !param
    // expected-error @below {{expected the number to be an integer, got true}}
    transform.graft.test_read_numbers "int" [%p] for %t : !op, !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant 18446744073709551616 : i128 -> !param
    // expected-error @below {{expected the number to fit in 64 bits}}
    transform.graft.test_read_numbers "int" [%p] for %t : !op, !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant -9223372036854775808 -> !param
    // expected-error @below {{got the marker of a dynamic size}}
    transform.graft.test_read_numbers "int" [%p] for %t : !op, !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant 2 : i32 -> !param
    %q = transform.param.constant 3 : index -> !param
    %pair = transform.merge_handles %p, %q : !param
    // expected-error @below {{expected one value for the number, got 2}}
    transform.graft.test_read_numbers "int" [%pair] for %t : !op, !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  // expected-note @below {{defined here}}
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %late = transform.structured.match attributes {late} in %root : (!op) -> !op
    // expected-error @below {{expected the number to be a constant, got a value computed at run time}}
    transform.graft.test_read_numbers "int" [%late] for %t : !op, !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  // expected-note @below {{defined here}}
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %late = transform.structured.match attributes {late} in %root : (!op) -> !op
    // expected-error @below {{expected the size to be defined before the target, in its scope}}
    transform.graft.test_read_numbers "size" [%late] for %t : !op, !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %r = transform.structured.match ops{["func.return"]} in %root : (!op) -> !op
    // expected-error @below {{to come from an op with one result, got 'func.return' with 0}}
    transform.graft.test_read_numbers "size" [%r] for %t : !op, !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%x: i32) {
  // expected-note @below {{defined here}}
  // expected-note @below {{when applied to this op}}
  %a = math.absi %x : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    // expected-error @below {{expected the size to have type index, got 'i32'}}
    transform.graft.test_read_numbers "size" [%t] for %t : !op, !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    // expected-error @below {{expected an array for the number, got 3}}
    transform.graft.test_read_numbers "named_ints" [] for %t {number = 3} : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%n: index, %narrow: i32) {
  // expected-note @below {{when applied to this op}}
  %a = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    // expected-error @below {{expected 'number', as an attribute or in params(...)}}
    transform.graft.test_read_numbers "named_int" [] for %t : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant 1 -> !param
    // expected-error @below {{has no param 'numbr'; did you mean 'number'?}}
    transform.graft.test_read_numbers "named_int" [] for %t params(numbr = %p) : !op, !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant 1 -> !param
    // expected-error @below {{is given the param 'number' twice}}
    transform.graft.test_read_numbers "named_int" [] for %t params(number = %p, number = %p) : !op, !param, !param
    transform.yield
  }
}
