// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%n: index, %sizes: memref<?xindex>) {
  %c1 = arith.constant 1 : index
  %far = arith.constant 4294967296 : index
  // expected-note @below {{when applied to this op}}
  %outside = memref.alloca(%n) : memref<?xf32>
  scf.for %i = %c1 to %far step %c1 {
    // expected-note @below {{the size}}
    %size = memref.load %sizes[%i] : memref<?xindex>
    // expected-note @below {{when applied to this op}}
    %unbounded = memref.alloca(%size) : memref<?xf32>
    // expected-note @below {{when applied to this op}}
    %strided = memref.alloca(%i) : memref<?xf32, strided<[2]>>
    // expected-note @below {{when applied to this op}}
    %huge = memref.alloca(%i, %i) : memref<?x?xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloca"]} in %root : (!op) -> !op
    // expected-error @below {{expected 1 'scf.for' around the op, got 0}}
    // expected-error @below {{expected sizes with an upper bound that holds in all iterations, got one without}}
    // expected-error @below {{expected a buffer with no layout, got 'memref<?xf32, strided<[2]>>'}}
    // expected-error @below {{expected a size that fits in 64 bits, got a larger upper bound}}
    %view = transform.graft.memref.make_loop_independent %t {num_loops = 1} : (!op) -> !op
    transform.yield
  }
}
