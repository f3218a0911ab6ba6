// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-test} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

// One for all, one for each, and a constant through a handle.
!op = !transform.any_op
!param = !transform.any_param
func.func @f(%n: index, %narrow: i32) {
  %early = arith.addi %n, %n {early} : index
  %five = arith.constant {five} 5 : i32
  // expected-remark @below {{read [2, 2, 5]}}
  %a = math.absi %narrow : i32
  // expected-remark @below {{read [2, 3, 5]}}
  %b = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  %seven = arith.constant {seven} 7 : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant 2 : i32 -> !param
    %q = transform.param.constant 3 : index -> !param
    %pair = transform.merge_handles %p, %q : !param
    %five = transform.structured.match attributes {five} in %root : (!op) -> !op
    transform.graft.test_read_numbers "int" [%p, %pair, %five] for %t : !op, !param, !param, !op
    transform.yield
  }
}

// -----

// A size may be a value; a constant that comes too late is used as a number.
!op = !transform.any_op
func.func @f(%n: index, %narrow: i32) {
  %early = arith.addi %n, %n {early} : index
  %five = arith.constant {five} 5 : i32
  // expected-remark @below {{read [a value, a value, 7]}}
  %a = math.absi %narrow : i32
  // expected-remark @below {{read [a value, a value, 7]}}
  %b = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  %seven = arith.constant {seven} 7 : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %early = transform.structured.match attributes {early} in %root : (!op) -> !op
    %seven = transform.structured.match attributes {seven} in %root : (!op) -> !op
    %value = transform.get_result %early[0] : (!op) -> !transform.any_value
    transform.graft.test_read_numbers "size" [%early, %value, %seven] for %t : !op, !op, !transform.any_value, !op
    transform.yield
  }
}

// -----

// A packed operand is one list for all targets.
!op = !transform.any_op
!param = !transform.any_param
func.func @f(%n: index, %narrow: i32) {
  %early = arith.addi %n, %n {early} : index
  %five = arith.constant {five} 5 : i32
  // expected-remark @below {{read [2, 3]}}
  %a = math.absi %narrow : i32
  // expected-remark @below {{read [2, 3]}}
  %b = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  %seven = arith.constant {seven} 7 : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant 2 : i32 -> !param
    %q = transform.param.constant 3 : index -> !param
    %pair = transform.merge_handles %p, %q : !param
    transform.graft.test_read_numbers "packed_ints" [%pair] for %t : !op, !param
    transform.yield
  }
}

// -----

// A param of arrays has a list for each.
!op = !transform.any_op
!param = !transform.any_param
func.func @f(%n: index, %narrow: i32) {
  %early = arith.addi %n, %n {early} : index
  %five = arith.constant {five} 5 : i32
  // expected-remark @below {{read [1, 2]}}
  %a = math.absi %narrow : i32
  // expected-remark @below {{read [3]}}
  %b = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  %seven = arith.constant {seven} 7 : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant [1, 2] -> !param
    %q = transform.param.constant array<i64: 3> -> !param
    %lists = transform.merge_handles %p, %q : !param
    transform.graft.test_read_numbers "packed_sizes" [%lists] for %t : !op, !param
    transform.yield
  }
}

// -----

// A named param wins over the attribute.
!op = !transform.any_op
!param = !transform.any_param
func.func @f(%n: index, %narrow: i32) {
  %early = arith.addi %n, %n {early} : index
  %five = arith.constant {five} 5 : i32
  // expected-remark @below {{read [9]}}
  // expected-remark @below {{read [255]}}
  // expected-remark @below {{read []}}
  %a = math.absi %narrow : i32
  // expected-remark @below {{read [9]}}
  // expected-remark @below {{read [255]}}
  // expected-remark @below {{read []}}
  %b = math.absi %narrow : i32
  %late = arith.muli %n, %n {late} : index
  %seven = arith.constant {seven} 7 : index
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.absi"]} in %root : (!op) -> !op
    %p = transform.param.constant 255 : ui8 -> !param
    transform.graft.test_read_numbers "named_int" [] for %t {number = 9} : !op
    transform.graft.test_read_numbers "named_int" [] for %t params(number = %p) {number = 9} : !op, !param
    transform.graft.test_read_numbers "named_ints" [] for %t : !op
    transform.yield
  }
}
