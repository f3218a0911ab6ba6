// RUN: %{stock-scf} %s --transform-interpreter --split-input-file --verify-diagnostics

// expected-note @below {{when applied to this op}}
affine.for %i = 0 to 4 {
} {target}

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  %stack = scf.execute_region -> memref<f32> {
    %buffer = memref.alloca() : memref<f32>
    scf.yield %buffer : memref<f32>
  } {target}
  omp.wsloop {
    // expected-note @below {{when applied to this op}}
    omp.loop_nest (%i) : index = (%n) to (%n) step (%n) {
      omp.yield
    } {target}
  }
  // expected-note @below {{when applied to this op}}
  return {target}
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op inside a function of a module, got 'affine.for' outside one}}
    // expected-error @below {{expected results that outlive a call}}
    // expected-error @below {{expected an op that can leave its parent, got 'omp.loop_nest' in 'omp.wsloop'}}
    // expected-error @below {{expected an op with a region that is no terminator, got 'func.return'}}
    %function, %call = transform.graft.loop.outline %t {func_name = "g"} : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  affine.for %i = 0 to %n {
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a func_name, got an empty one}}
    %function, %call = transform.graft.loop.outline %t {func_name = ""} : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%c: i1, %table: memref<memref<i32>>) {
  // expected-note @below {{when applied to this op}}
  scf.if %c {
    %a = memref.alloca() : memref<i32>
    memref.store %a, %table[] : memref<memref<i32>>
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{got a 'memref.alloca' whose address may be kept}}
    %function, %call = transform.graft.loop.outline %t {func_name = "g"} : (!op) -> (!op, !op)
    transform.yield
  }
}
