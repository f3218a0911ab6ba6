// RUN: %{stock-scf} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%n: index) {
  scf.forall (%i) in (4) {} {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    // expected-error @below {{expected one op in each handle, got 1 and 0}}
    %fused = transform.graft.loop.fuse_sibling %t into %source : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (4) {} {target}
  scf.for %i = %n to %n step %n {} {source}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    // expected-error @below {{expected two 'scf.for' or two 'scf.forall', got 'scf.forall' and 'scf.for'}}
    %fused = transform.graft.loop.fuse_sibling %t into %source : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  scf.forall (%i) in (4) {
    // expected-note @below {{when applied to this op}}
    scf.forall (%j) in (4) {} {target}
  } {source}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    // expected-error @below {{expected two loops of one block, got different blocks}}
    %fused = transform.graft.loop.fuse_sibling %t into %source : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (4) {} {target}
  scf.forall (%i) in (%n) {} {source}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    // expected-error @below {{expected loops with the same bounds and steps}}
    %fused = transform.graft.loop.fuse_sibling %t into %source : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (4) {} {target}
  scf.forall (%i) in (4) {} {source, mapping = [#gpu.thread<x>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    // expected-error @below {{expected loops with the same mapping}}
    %fused = transform.graft.loop.fuse_sibling %t into %source : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  scf.for %i = %n to %n step %n {} {target}
  scf.for unsigned %i = %n to %n step %n {} {source}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    // expected-error @below {{expected loops with the same type and signedness of counter}}
    %fused = transform.graft.loop.fuse_sibling %t into %source : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  %a = scf.for %i = %n to %n step %n iter_args(%x = %n) -> index {
    scf.yield %x : index
  } {target}
  %b = scf.for %i = %n to %n step %n iter_args(%x = %a) -> index {
    scf.yield %x : index
  } {source}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    // expected-error @below {{expected results that are used only after the other loop, got a use by 'scf.for'}}
    %fused = transform.graft.loop.fuse_sibling %t into %source : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  %a = scf.for %i = %n to %n step %n iter_args(%x = %n) -> index {
    scf.yield %x : index
  } {source}
  // expected-note @below {{when applied to this op}}
  %b = scf.for %i = %n to %n step %n iter_args(%x = %a) -> index {
    scf.yield %x : index
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    // expected-error @below {{expected values that are defined before the other loop, got a result of 'scf.for'}}
    %fused = transform.graft.loop.fuse_sibling %t into %source : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<4xindex>, %n: index) {
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (4) {
    // expected-note @below {{this access has to come first}}
    %x = memref.load %a[%i] : memref<4xindex>
  } {target}
  // expected-note @below {{this one would overtake it}}
  memref.store %n, %a[%n] : memref<4xindex>
  scf.forall (%i) in (4) {} {source}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    // expected-error @below {{expected a loop that can move next to the other, got 'memref.load' and 'memref.store'}}
    %fused = transform.graft.loop.fuse_sibling %t into %source : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<5xindex>) {
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (4) {
    %next = affine.apply affine_map<(i) -> (i + 1)>(%i)
    // expected-note @below {{this access has to come first}}
    memref.store %i, %a[%next] : memref<5xindex>
  } {target}
  scf.forall (%i) in (4) {
    // expected-note @below {{this one would overtake it}}
    %x = memref.load %a[%i] : memref<5xindex>
  } {source}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    // expected-error @below {{expected iterations that can be interleaved, got 'memref.store' and 'memref.load'}}
    %fused = transform.graft.loop.fuse_sibling %t into %source : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func @guarded(%n: index, %divisor: index, %is_positive: i1) -> index {
  scf.for %i = %n to %n step %n {
  } {first}
  cf.assert %is_positive, "expected a positive divisor"
  // expected-note @below {{when applied to this op}}
  %r = scf.for %i = %n to %n step %n iter_args(%rest = %n) -> index {
    %next = arith.divui %rest, %divisor : index
    scf.yield %next : index
  } {second}
  return %r : index
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %first = transform.structured.match attributes {first} in %root : (!op) -> !op
    %second = transform.structured.match attributes {second} in %root : (!op) -> !op
    // expected-error @below {{expected no op that may trap to overtake a call or an assertion}}
    transform.graft.loop.fuse_sibling %second into %first : (!op, !op) -> !op
    transform.yield
  }
}
