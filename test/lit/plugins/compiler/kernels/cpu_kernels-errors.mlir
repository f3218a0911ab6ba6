// RUN: graft-opt %s --split-input-file --graft-interpreter --verify-diagnostics

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8xf80>) {
    // expected-note @below {{when applied to this op}}
    linalg.abs ins(%a : memref<8xf80>) outs(%a : memref<8xf80>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.abs"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{on integers and floats that a CPU has, in strided buffers; found 'math.absf'}}
    transform.graft.kernel.match_vectorizable %op : !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<1xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.abs ins(%a : memref<1xf32>) outs(%a : memref<1xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.abs"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected more than one iteration}}
    transform.graft.kernel.vectorize_loops %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.abs ins(%a : memref<8xf32>) outs(%a : memref<8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.abs"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected the threads to be from 0 to 4096, got 5000}}
    transform.graft.kernel.vectorize_loops %op {threads = 5000} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.abs ins(%a : memref<8xf32>) outs(%a : memref<8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.abs"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected the tile_rows to be from 0 to 32, got 33}}
    transform.graft.kernel.multiply_panels %op {tile_rows = 33} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.abs ins(%a : memref<8xf32>) outs(%a : memref<8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.abs"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected a reduction}}
    transform.graft.kernel.multiply_panels %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence, graft.cpu = {vector_bytes = 48}} {
  func.func @f(%a: memref<8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.abs ins(%a : memref<8xf32>) outs(%a : memref<8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.abs"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected vector_bytes to be a power of two, got 48}}
    transform.graft.kernel.vectorize_loops %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8xf32>, %b: memref<f32>) {
    // expected-note @below {{when applied to this op}}
    linalg.map outs(%a : memref<8xf32>) (%x: f32) {
      memref.store %x, %b[] : memref<f32>
      linalg.yield %x : f32
    }
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.map"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{write its own element of each init, and nothing else}}
    transform.graft.kernel.vectorize_loops %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  %a = memref.alloc() : memref<8xf32>
  // expected-note @below {{when applied to this op}}
  linalg.abs ins(%a : memref<8xf32>) outs(%a : memref<8xf32>)

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.abs"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected an op in a function of a builtin.module}}
    transform.graft.kernel.vectorize_loops %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
    linalg.map outs(%b : memref<8xf32>) (%x: f32) {
      // expected-note @below {{when applied to this op}}
      linalg.abs ins(%a : memref<8xf32>) outs(%a : memref<8xf32>)
      linalg.yield %x : f32
    }
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.abs"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected an op outside other Linalg ops}}
    transform.graft.kernel.vectorize_loops %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
