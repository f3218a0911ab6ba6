// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-bufferization} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @wrong_kind() {
  // expected-note @below {{when applied to this op}}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.return"]} in %root : (!op) -> !op
    // expected-error @below {{expected a module or a function, got 'func.return'}}
    %b = transform.graft.bufferization.one_shot_bufferize %t : (!op) -> !op
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
func.func private @no_module()

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected a module, for bufferize_function_boundaries, got 'func.func'}}
    %b = transform.graft.bufferization.one_shot_bufferize %t {bufferize_function_boundaries = true} : (!op) -> !op
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
func.func @quantized() {
  // expected-note @below {{used here}}
  %t = bufferization.alloc_tensor() : tensor<2x!quant.uniform<i8:f32, 0.5>>
  return
}

// expected-note @below {{when applied to this op}}
func.func @unknown_op(%t: tensor<f32>) -> tensor<f32> {
  %r = arith.addf %t, %t : tensor<f32>
  return %r : tensor<f32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected elements that a memref can hold, got 'tensor<2x!quant}}
    // expected-error @below {{expected a target that can be bufferized: op was not bufferized}}
    %b = transform.graft.bufferization.one_shot_bufferize %t : (!op) -> !op
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
module attributes {test.target} {
  func.func private @callee(tensor<f32>)
  func.func @takes_address() {
    // expected-note @below {{used here}}
    %f = func.constant @callee : (tensor<f32>) -> ()
    return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["builtin.module"]} attributes {test.target} in %root : (!op) -> !op
    // expected-error @below {{expected no constant of a function whose type changes, got '(tensor<f32>) -> ()'}}
    %b = transform.graft.bufferization.one_shot_bufferize %t {bufferize_function_boundaries = true} : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    // expected-error @below {{expected 'memref.copy' or 'linalg.copy' as memcpy_op, got 'memcpy'}}
    %b = transform.graft.bufferization.one_shot_bufferize %root {memcpy_op = "memcpy"} : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    // expected-error @below {{expected test_analysis_only with print_conflicts or dump_alias_sets}}
    %b = transform.graft.bufferization.one_shot_bufferize %root {print_conflicts = true} : (!op) -> !op
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
func.func @memory_space() {
  // expected-note @below {{used here}}
  %t = bufferization.alloc_tensor() {memory_space = 1.5} : tensor<2xf32>
  return
}

gpu.module @kernels {
  // expected-note @below {{when applied to this op}}
  func.func @constant_in_kernel() -> tensor<2xi32> {
    %t = arith.constant dense<1> : tensor<2xi32>
    return %t : tensor<2xi32>
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected a memory space that a memref can have, got 1.5}}
    // expected-error @below {{got one that needs the global '__constant_2xi32' beside it}}
    %b = transform.graft.bufferization.one_shot_bufferize %t : (!op) -> !op
    transform.yield
  }
}
