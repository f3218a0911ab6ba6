// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-test} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

// The lists of all targets are transposed; an entry holds several ops, or none.
!op = !transform.any_op
func.func @f() {
  %twice = arith.constant 1 : i32
  %unused = arith.constant 2 : i32
  %once = arith.constant 3 : i32
  %a = arith.addi %twice, %once : i32
  %b = math.absi %twice : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %constants = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    %same, %users = transform.graft.test_correct_number_of_multi_results %constants : (!op) -> (!op, !op)
    // expected-remark @below {{3}}
    transform.graft.test_print_number_of_associated_payload_ir_ops %same : !op
    // expected-remark @below {{3}}
    transform.graft.test_print_number_of_associated_payload_ir_ops %users : !op
    transform.yield
  }
}

// -----

// An empty handle gives empty results, even from an op that would give too few.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %none = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %r:3 = transform.graft.test_wrong_number_of_results %none : (!op) -> (!op, !op, !op)
    // expected-remark @below {{0}}
    transform.graft.test_print_number_of_associated_payload_ir_ops %r#2 : !op
    transform.yield
  }
}

// -----

// Each kind reaches the result of its kind; nulls throughout add nothing.
!op = !transform.any_op
func.func @f() {
  // expected-remark @below {{as an op}}
  // expected-remark @below {{as a value}}
  // expected-note @below {{value handle points to an op result #0}}
  %c = arith.constant 1 : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %c = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    %op, %zero = transform.graft.test_produce_transform_param_or_forward_operand %c
      : (!op) -> (!op, !transform.param<i64>)
    transform.debug.emit_remark_at %op, "as an op" : !op
    // expected-remark @below {{0 : i64}}
    transform.debug.emit_param_as_remark %zero : !transform.param<i64>
    %value, %p = transform.graft.test_produce_transform_param_or_forward_operand %c
      {first_result_is_value} : (!op) -> (!transform.any_value, !transform.any_param)
    transform.debug.emit_remark_at %value, "as a value" : !transform.any_value
    %null, %q = transform.graft.test_produce_transform_param_or_forward_operand %c
      {first_result_is_null, second_result_is_null} : (!op) -> (!op, !transform.any_param)
    // expected-remark @below {{0}}
    transform.graft.test_print_number_of_associated_payload_ir_ops %null : !op
    %typed = transform.graft.test_produce_integer_param_with_type i32 : !transform.param<i32>
    // expected-remark @below {{0 : i32}}
    transform.debug.emit_param_as_remark %typed : !transform.param<i32>
    transform.yield
  }
}

// -----

// A result that a later target's transformation erases leaves the handle.
!op = !transform.any_op
// expected-remark @below {{kept}}
func.func private @a() attributes {target_me}
func.func private @b() attributes {target_me}
func.func private @c()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ab = transform.structured.match attributes {target_me} in %root : (!op) -> !op
    %ba = transform.graft.test_reverse_payload_ops %ab : (!op) -> !op
    %kept = transform.graft.test_erase_next_function %ba : (!op) -> !op
    transform.debug.emit_remark_at %kept, "kept" : !op
    transform.yield
  }
}
