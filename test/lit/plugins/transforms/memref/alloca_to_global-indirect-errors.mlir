// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @by_address() {
  // expected-note @below {{when applied to this op}}
  %a = memref.alloca() : memref<f32>
  %self = constant @by_address : () -> ()
  // expected-note @below {{because of this op}}
  call_indirect %self() : () -> ()
  %y = memref.load %a[] : memref<f32>
  return
}

func.func private @external(() -> ())

func.func @called_back() {
  // expected-note @below {{when applied to this op}}
  %a = memref.alloca() : memref<f32>
  %self = constant @called_back : () -> ()
  // expected-note @below {{because of this op}}
  call @external(%self) : (() -> ()) -> ()
  %y = memref.load %a[] : memref<f32>
  return
}

func.func @task() {
  // expected-note @below {{when applied to this op}}
  %a = memref.alloca() : memref<i32>
  %y = memref.load %a[] : memref<i32>
  return
}

func.func @parallel() {
  %task = constant @task : () -> ()
  // expected-note @below {{because of this op}}
  scf.forall (%i) in (4) {
    func.call_indirect %task() : () -> ()
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloca"]} in %root : (!op) -> !transform.op<"memref.alloca">
    // expected-error @below {{got one in a recursive function}}
    // expected-error @below {{got one for each parallel iteration}}
    %get, %global = transform.graft.memref.alloca_to_global %t : (!transform.op<"memref.alloca">) -> (!op, !op)
    transform.yield
  }
}
