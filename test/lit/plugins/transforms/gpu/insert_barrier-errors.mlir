// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-gpu} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @places(%a: memref<8xindex>, %n: index) {
  // expected-note @below {{when applied to this op}}
  %host = arith.addi %n, %n {target} : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the op that only some threads enter}}
    scf.for %i = %tx to %n step %c1 {
      // expected-note @below {{when applied to this op}}
      %uneven = arith.addi %n, %n {target} : index
    }
    linalg.map outs(%a : memref<8xindex>) (%old: index) {
      // expected-note @below {{when applied to this op}}
      %scalar = arith.addi %n, %n {target} : index
      linalg.yield %scalar : index
    }
    // expected-note @below {{when applied to this op}}
    gpu.terminator {target}
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op in a kernel, with only control flow around it, got one in 'func.func'}}
    // expected-error @below {{expected every thread to reach the barrier, got a thread-dependent condition}}
    // expected-error @below {{got one in 'linalg.map'}}
    // expected-error @below {{expected an op that another can follow, got the terminator 'gpu.terminator'}}
    %b = transform.graft.gpu.insert_barrier after %t : (!op) -> !op
    transform.yield
  }
}
