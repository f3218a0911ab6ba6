// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected memcpy_op to be}}
    %0:2 = transform.graft.structured.bufferize_to_allocation %t {memcpy_op = "linalg.fill"} : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected alloc_op to be 'memref.alloc' or 'memref.alloca', got 'gpu.alloc'}}
    %0:2 = transform.graft.structured.bufferize_to_allocation %t {alloc_op = "gpu.alloc"} : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<4xi32>) outs(%a : tensor<4xi32>) -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a memory space, got 1.5}}
    %0:2 = transform.graft.structured.bufferize_to_allocation %t {memory_space = 1.5} : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32, "packed">) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<4xi32, "packed">) outs(%a : tensor<4xi32, "packed">) -> tensor<4xi32, "packed">
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected tensors that a memref can hold}}
    %0:2 = transform.graft.structured.bufferize_to_allocation %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>, %pad: i32) {
  // expected-note @below {{when applied to this op}}
  %p = tensor.pad %a low[0] high[1] {
  ^bb0(%d0: index):
    tensor.yield %pad : i32
  } : tensor<3xi32> to tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op with a destination, got 'tensor.pad'}}
    %0:2 = transform.graft.structured.bufferize_to_allocation %t {bufferize_destination_only} : !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) {
  // expected-note @below {{when applied to this op}}
  linalg.copy ins(%a : memref<4xi32>) outs(%b : memref<4xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op that gives a tensor in the buffer of an operand, got 'linalg.copy'}}
    %0:2 = transform.graft.structured.bufferize_to_allocation %t : !op
    transform.yield
  }
}

// -----

func.func @f(%c: i1, %a: tensor<4xi32>, %b: tensor<4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = arith.select %c, %a, %b : tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["arith.select"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op with one destination, got 2}}
    %0:2 = transform.graft.structured.bufferize_to_allocation %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %v: vector<4xi32>, %mask: vector<4xi1>, %i: index) {
  %r = vector.mask %mask {
    // expected-note @below {{when applied to this op}}
    vector.transfer_write %v, %a[%i] : vector<4xi32>, tensor<4xi32>
  } : vector<4xi1> -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["vector.transfer_write"]} in %root : (!op) -> !op
    // expected-error @below {{expected a 'vector.mask', got the op in it}}
    %0:2 = transform.graft.structured.bufferize_to_allocation %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %n: index) {
  // expected-note @below {{when applied to this op}}
  %r = scf.for %i = %n to %n step %n iter_args(%t = %a) -> tensor<4xi32> {
    scf.yield %t : tensor<4xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected bufferize_destination_only for 'scf.for', which cannot be bufferized alone}}
    %0:2 = transform.graft.structured.bufferize_to_allocation %t : !op
    transform.yield
  }
}
