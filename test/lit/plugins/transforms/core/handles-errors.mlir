// RUN: graft-opt %s --split-input-file --graft-interpreter --verify-diagnostics -o /dev/null

// A handle to an op that was nested in a consumed one, found in a later iteration.
!op = !transform.any_op
// expected-note @below {{ancestor payload op}}
func.func @f() {
  // expected-note @below {{nested payload op}}
  %c = arith.constant 1 : i32
  return
}
func.func private @g()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{invalidated handle}}
    %c = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{invalidated by this transform op that consumes its operand #0}}
    transform.foreach %functions : !op {
    ^bb0(%function: !op):
      // expected-error @below {{op uses a handle invalidated by a previously executed transform op}}
      transform.annotate %c "seen" : !op
      transform.test_consume_operand %function : !op
    }
    transform.yield
  }
}

// -----

// A value handle, in a matcher's predicate.
!op = !transform.any_op
func.func @f(%a: tensor<4xf32>) {
  // expected-note @below {{ancestor payload op}}
  // expected-note @below {{which defines the value}}
  // expected-note @below {{payload value, which the handle holds}}
  %empty = tensor.empty() : tensor<4xf32>
  %copy = linalg.copy ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %empty = transform.structured.match ops{["tensor.empty"]} in %root : (!op) -> !op
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-note @below {{invalidated handle}}
    %value = transform.get_result %empty[0] : (!op) -> !transform.any_value
    // expected-note @below {{invalidated by this transform op}}
    transform.test_consume_operand %empty : !op
    transform.match.structured %copy : !op {
    ^bb0(%candidate: !op):
      // expected-error @below {{op uses a handle invalidated}}
      %bits = transform.match.structured.elemental_bitwidth %value
        : (!transform.any_value) -> !transform.param<i64>
    }
    transform.yield
  }
}

// -----

// Yielding a consumed handle, on which stock reads freed memory.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @nothing(%root: !op {transform.readonly}) -> !op {
    // expected-note @below {{invalidated handle}}
    %none = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-note @below {{invalidated by this transform op}}
    transform.test_consume_operand %none : !op
    // expected-error @below {{op uses a handle invalidated}}
    transform.yield %none : !op
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %r = transform.include @nothing failures(propagate) (%root) : (!op) -> !op
    transform.yield
  }
}

// -----

// A repeated op is a refusal. Suppressed, it leaves empty results.
!op = !transform.any_op
// expected-note @below {{repeated target op}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @twice(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %twice = transform.merge_handles %f, %f : !op
    // expected-error @below {{points to a payload entity more than once}}
    %r = transform.graft.test_erase_next_function %twice : (!op) -> !op
    // expected-remark @below {{0}}
    transform.graft.test_print_number_of_associated_payload_ir_ops %r : !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.include @twice failures(suppress) (%root) : (!op) -> ()
    transform.include @twice failures(propagate) (%root) : (!op) -> ()
    transform.yield
  }
}

// -----

// The first iteration erases the op of the second.
!op = !transform.any_op
func.func private @f()
func.func private @g()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{an earlier iteration erased or replaced the op that this loop visits next}}
    transform.foreach %functions : !op {
    ^bb0(%function: !op):
      %kept = transform.graft.test_erase_next_function %function : (!op) -> !op
    }
    transform.yield
  }
}

// -----

// An action erases the op after its match.
!op = !transform.any_op
// expected-note @below {{the matched op}}
func.func private @f()
// expected-note @below {{the op that the walk would reach}}
func.func private @g()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @any(%op: !op {transform.readonly}) -> !op {
    transform.yield %op : !op
  }
  transform.named_sequence @erase(%function: !op {transform.consumed}) {
    %kept = transform.graft.test_erase_next_function %function : (!op) -> !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{an action erased, replaced or moved an op that this walk has yet to reach}}
    %same = transform.foreach_match in %root @any -> @erase : (!op) -> !op
    transform.yield
  }
}

// -----

// An action replaces the loop around its match.
!op = !transform.any_op
func.func @f(%a: memref<2xf32>, %x: f32) {
  // expected-note @below {{the op that the walk would reach}}
  affine.for %i = 0 to 2 {
    // expected-note @below {{the matched op}}
    memref.store %x, %a[%i] : memref<2xf32>
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @store(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["memref.store"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @unroll(%store: !op {transform.readonly}) {
    %loop = transform.get_parent_op %store : (!op) -> !op
    transform.loop.unroll %loop {factor = 2} : !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{an action erased, replaced or moved an op that this walk has yet to reach}}
    %same = transform.foreach_match in %root @store -> @unroll : (!op) -> !op
    transform.yield
  }
}

// -----

// An action may replace its own match, also where the next op is one too.
!op = !transform.any_op
func.func @f(%a: memref<4xf32>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%a : memref<4xf32>)
  linalg.fill ins(%x : f32) outs(%a : memref<4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @fill(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["linalg.fill"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @tile(%fill: !op {transform.consumed}) -> !op {
    %tile, %loop = transform.structured.tile_using_for %fill tile_sizes [2] : (!op) -> (!op, !op)
    transform.yield %loop : !op
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %same, %loops = transform.foreach_match in %root @fill -> @tile : (!op) -> (!op, !op)
    // expected-remark @below {{2}}
    transform.graft.test_print_number_of_associated_payload_ir_ops %loops : !op
    transform.yield
  }
}
