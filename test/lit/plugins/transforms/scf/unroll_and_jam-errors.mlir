// RUN: %{stock-scf} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: memref<4x4xf32>, %n: index) {
  // expected-note @below {{when applied to this op}}
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
    }
  } {target}
  // expected-note @below {{when applied to this op}}
  %r = affine.for %i = 0 to 4 iter_args(%outer = %n) -> index {
    %s = affine.for %j = 0 to 4 iter_args(%inner = %outer) -> index {
      %next = arith.subi %j, %inner : index
      affine.yield %next : index
    }
    affine.yield %s : index
  } {target}
  // expected-note @below {{when applied to this op}}
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 3 {
      // expected-note @below {{this one would overtake it}}
      %x = affine.load %a[%i, %j + 1] : memref<4x4xf32>
      // expected-note @below {{this access has to come first}}
      affine.store %x, %a[%i + 1, %j] : memref<4x4xf32>
    }
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected inner loops with bounds from outside the nest}}
    // expected-error @below {{expected carried value #0 to be a reduction}}
    // expected-error @below {{expected iterations that can be interleaved, got 'affine.store' and 'affine.load'}}
    transform.graft.loop.unroll_and_jam %t {factor = 2} : !op
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  affine.for %i = 0 to 4 {
    %left = arith.subi %n, %i : index
    %share = arith.divui %n, %left : index
    affine.for %j = 0 to 2 {
    }
    %more = arith.cmpi ugt, %left, %share : index
    cf.assert %more, "expected a next iteration"
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected no op that may trap to overtake a call or an assertion}}
    transform.graft.loop.unroll_and_jam %t {factor = 2} : !op
    transform.yield
  }
}
