// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-memref} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @dynamic(%n: index) {
  // expected-note @below {{when applied to this op}}
  %a = memref.alloca(%n) : memref<?xf32>
  return
}

func.func @threads() {
  // expected-note @below {{because of this op}}
  scf.forall (%i) in (4) {
    // expected-note @below {{when applied to this op}}
    %a = memref.alloca() : memref<f32, 3>
    %y = memref.load %a[] : memref<f32, 3>
  } {mapping = [#gpu.thread<x>]}
  return
}

func.func @recursive() {
  // expected-note @below {{when applied to this op}}
  %a = memref.alloca() : memref<f32>
  // expected-note @below {{because of this op}}
  call @recursive() : () -> ()
  %y = memref.load %a[] : memref<f32>
  return
}

func.func @passed_on(%first: memref<f32>) {
  %last = affine.for %i = 0 to 4 iter_args(%previous = %first) -> memref<f32> {
    // expected-note @below {{when applied to this op}}
    %a = memref.alloca() : memref<f32>
    // expected-note @below {{because of this op}}
    affine.yield %a : memref<f32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloca"]} in %root : (!op) -> !transform.op<"memref.alloca">
    // expected-error @below {{expected a static size and layout, got 'memref<?xf32>'}}
    // expected-error @below {{expected a buffer of which one is alive at a time, got one for each parallel iteration}}
    // expected-error @below {{got one in a recursive function}}
    // expected-error @below {{got one that may outlive an iteration of its loop}}
    %get, %global = transform.graft.memref.alloca_to_global %t : (!transform.op<"memref.alloca">) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @callee() {
  // expected-note @below {{when applied to this op}}
  %a = memref.alloca() : memref<f32>
  %y = memref.load %a[] : memref<f32>
  return
}

func.func @caller() {
  // expected-note @below {{because of this op}}
  scf.forall (%i) in (4) {
    func.call @callee() : () -> ()
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloca"]} in %root : (!op) -> !transform.op<"memref.alloca">
    // expected-error @below {{got one for each parallel iteration}}
    %get, %global = transform.graft.memref.alloca_to_global %t : (!transform.op<"memref.alloca">) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @in_a_loop_of_branches(%first: memref<f32>, %again: i1) {
  cf.br ^loop(%first : memref<f32>)
^loop(%last: memref<f32>):
  %new = scf.if %again -> memref<f32> {
    // expected-note @below {{when applied to this op}}
    %a = memref.alloca() : memref<f32>
    // expected-note @below {{because of this op}}
    scf.yield %a : memref<f32>
  } else {
    scf.yield %last : memref<f32>
  }
  memref.copy %last, %new : memref<f32> to memref<f32>
  cf.cond_br %again, ^loop(%new : memref<f32>), ^end
^end:
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %a = transform.structured.match ops{["memref.alloca"]} in %root
      : (!op) -> !transform.op<"memref.alloca">
    // expected-error @below {{got one that may outlive an iteration of its loop}}
    transform.graft.memref.alloca_to_global %a : (!transform.op<"memref.alloca">) -> (!op, !op)
    transform.yield
  }
}
