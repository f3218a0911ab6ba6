// RUN: %{stock-scf} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = scf.forall (%i) in (4) shared_outs(%out = %a) -> tensor<4xf32> {
    scf.forall.in_parallel {}
  } {target}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) = (0) to (4) step (-1) {
  } {target}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i, %j) in (4, 4) {
  } {target}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (4) {
    gpu.barrier
  } {target, mapping = [#gpu.thread<x>]}
  scf.forall (%i) in (4) {
    gpu.barrier
  } {target, mapping = [#gpu.block<x>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a forall on buffers, got shared outputs}}
    // expected-error @below {{expected a positive step, got -1}}
    // expected-error @below {{expected one result for each new loop, so 2, got 1}}
    // expected-error @below {{expected threads that can run in turn, got 'gpu.barrier'}}
    %loop = transform.graft.loop.forall_to_for %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  %r = scf.parallel (%i) = (%n) to (%n) step (%n) init (%n) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      scf.reduce.return %a : index
    }
  } {target}
  // expected-note @below {{when applied to this op}}
  scf.parallel (%i) = (%n) to (%n) step (%n) {
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a loop with no reduction, got 1}}
    // expected-error @below {{expected one result, for the outermost loop, got 0}}
    transform.graft.loop.parallel_for_to_nested_fors %t : (!op) -> ()
    transform.yield
  }
}

// -----

func.func @meet() {
  gpu.barrier
  call @meet() : () -> ()
  return
}

func.func @behind_a_call() {
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (8) {
    func.call @meet() : () -> ()
  } {target, mapping = [#gpu.thread<x>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected threads that can run in turn, got 'gpu.barrier'}}
    transform.graft.loop.forall_to_for %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: vector<4x2xf16>, %b: vector<2x2xf16>) {
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (2) {
    nvvm.barrier0
  } {target, mapping = [#gpu.warp<x>]}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (32) {
    %c = nvgpu.mma.sync(%a, %b, %b) {mmaShape = [16, 8, 16]}
      : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
  } {target, mapping = [#gpu.thread<x>]}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (4) {
    nvvm.wgmma.fence.aligned
  } {target, mapping = [#gpu.warp<x>]}
  // Warps can take turns at what only their own lanes share.
  scf.forall (%i) in (2) {
    %c = nvgpu.mma.sync(%a, %b, %b) {mmaShape = [16, 8, 16]}
      : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
  } {target, mapping = [#gpu.warp<x>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{got 'nvvm.barrier0', at which they meet}}
    // expected-error @below {{got 'nvvm.wgmma.fence.aligned', at which they meet}}
    // expected-error @below {{got 'nvgpu.mma.sync', at which they meet}}
    %loop = transform.graft.loop.forall_to_for %t : (!op) -> !op
    transform.yield
  }
}
