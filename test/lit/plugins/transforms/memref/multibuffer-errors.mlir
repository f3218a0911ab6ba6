// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-memref} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func private @use(memref<4xi32>)

func.func @buffers(%a: memref<4xi32>, %x: i32) {
  // expected-note @below {{when applied to this op}}
  %unused = memref.alloc() : memref<4xi32>
  // expected-note @below {{when applied to this op}}
  %huge = memref.alloc() : memref<4611686018427387904xi32>
  // expected-note @below {{when applied to this op}}
  %outside = memref.alloc() : memref<4xi32>
  // expected-note @below {{the use}}
  memref.copy %a, %outside : memref<4xi32> to memref<4xi32>
  // expected-note @below {{when applied to this op}}
  %parallel = memref.alloc() : memref<4xi32>
  scf.forall (%i) in (4) {
    memref.copy %a, %parallel : memref<4xi32> to memref<4xi32>
  }
  // expected-note @below {{when applied to this op}}
  %carried = memref.alloc() : memref<4xi32>
  // expected-note @below {{when applied to this op}}
  %called = memref.alloc() : memref<4xi32>
  // expected-note @below {{when applied to this op}}
  %recast = memref.alloc() : memref<4xi32>
  // expected-note @below {{when applied to this op}}
  %yielded = memref.alloc() : memref<4xi32>
  // expected-note @below {{when applied to this op}}
  %aligned = memref.alloc() : memref<4xi32>
  %last = affine.for %i = 0 to 4 iter_args(%previous = %a) -> memref<4xi32> {
    memref.store %x, %carried[%i] : memref<4xi32>
    memref.copy %carried, %a : memref<4xi32> to memref<4xi32>
    // expected-note @below {{the use}}
    func.call @use(%called) : (memref<4xi32>) -> ()
    // expected-note @below {{the use}}
    %r = memref.reinterpret_cast %recast to offset: [0], sizes: [2], strides: [2]
      : memref<4xi32> to memref<2xi32, strided<[2]>>
    // expected-note @below {{the use}}
    %s = memref.assume_alignment %aligned, 64 : memref<4xi32>
    // expected-note @below {{the use}}
    affine.yield %yielded : memref<4xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !transform.op<"memref.alloc">
    // expected-error @below {{expected a buffer that a loop uses, got no use}}
    // expected-error @below {{expected a size that fits in 64 bits, got 2 times}}
    // expected-error @below {{expected all uses in one loop that comes after the allocation, got one outside}}
    // expected-error @below {{expected the uses in an 'scf.for' or 'affine.for', got 'scf.forall'}}
    // expected-error @below {{expected each iteration to overwrite the buffer first}}
    // expected-error @below {{expected uses that work at any offset into a buffer, got 'func.call'}}
    // expected-error @below {{got 'memref.reinterpret_cast'}}
    // expected-error @below {{got 'affine.yield'}}
    // expected-error @below {{expected a size that is a multiple of the alignment that a use relies on}}
    %new = transform.graft.memref.multibuffer %t {factor = 2} : (!transform.op<"memref.alloc">) -> !op
    transform.yield
  }
}

// -----

func.func @accumulates(%x: i32) {
  // expected-note @below {{when applied to this op}}
  %b = memref.alloc() : memref<i32>
  affine.for %i = 0 to 4 {
    %old = memref.load %b[] : memref<i32>
    %new = arith.addi %old, %x : i32
    memref.store %new, %b[] : memref<i32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !transform.op<"memref.alloc">
    // expected-error @below {{expected each iteration to overwrite the buffer first}}
    %new = transform.graft.memref.multibuffer %t {factor = 2, skip_analysis} : (!transform.op<"memref.alloc">) -> !op
    transform.yield
  }
}
