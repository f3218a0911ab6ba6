// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-memref} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
func.func @f(%v: vector<2x8xf32>, %x: f32, %i: index, %out: memref<2x5xf32>) {
  // expected-note @below {{when applied to this op}}
  %padded = memref.alloc() : memref<2x8xf32>
  vector.transfer_write %v, %padded[%i, %i] {in_bounds = [true, true]} : vector<2x8xf32>, memref<2x8xf32>
  %part = memref.subview %padded[0, 0] [2, 5] [1, 1] : memref<2x8xf32> to memref<2x5xf32, strided<[8, 1]>>
  %y = memref.load %padded[%i, %i] : memref<2x8xf32>
  memref.copy %part, %out : memref<2x5xf32, strided<[8, 1]>> to memref<2x5xf32>
  memref.dealloc %padded : memref<2x8xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %a = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !op
    // expected-error @below {{beside the view, got 'memref.load'}}
    %t = transform.graft.memref.trim_alloc %a : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%v: vector<2x8xf32>, %x: f32, %i: index, %out: memref<2x5xf32>) {
  // expected-note @below {{when applied to this op}}
  %padded = memref.alloc() : memref<2x8xf32>
  vector.transfer_write %v, %padded[%i, %i] {in_bounds = [true, true]} : vector<2x8xf32>, memref<2x8xf32>
  %part = memref.subview %padded[0, 0] [2, 5] [1, 1] : memref<2x8xf32> to memref<2x5xf32, strided<[8, 1]>>
  %y = memref.load %part[%i, %i] : memref<2x5xf32, strided<[8, 1]>>
  memref.copy %part, %out : memref<2x5xf32, strided<[8, 1]>> to memref<2x5xf32>
  memref.dealloc %padded : memref<2x8xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %a = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !op
    // expected-error @below {{to use the view, got 'memref.load'}}
    %t = transform.graft.memref.trim_alloc %a : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%v: vector<2x8xf32>, %x: f32, %i: index, %out: memref<2x5xf32>) {
  %padded = memref.alloc() : memref<2x8xf32>
  vector.transfer_write %v, %padded[%i, %i] {in_bounds = [true, true]} : vector<2x8xf32>, memref<2x8xf32>
  %part = memref.subview %padded[0, 0] [2, 5] [1, 1] : memref<2x8xf32> to memref<2x5xf32, strided<[8, 1]>>
  // expected-note @below {{when applied to this op}}
  memref.copy %part, %out : memref<2x5xf32, strided<[8, 1]>> to memref<2x5xf32>
  memref.dealloc %padded : memref<2x8xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %c = transform.structured.match ops{["memref.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a copy of a buffer that the same block allocates}}
    transform.graft.memref.elide_copy %c : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%v: vector<2x8xf32>, %x: f32, %i: index, %out: memref<2x5xf32>) {
  %padded = memref.alloc() : memref<2x8xf32>
  vector.transfer_write %v, %padded[%i, %i] {in_bounds = [true, true]} : vector<2x8xf32>, memref<2x8xf32>
  %part = memref.subview %padded[0, 0] [2, 5] [1, 1] : memref<2x8xf32> to memref<2x5xf32, strided<[8, 1]>>
  %y = memref.load %out[%i, %i] : memref<2x5xf32>
  // expected-note @below {{when applied to this op}}
  memref.copy %part, %out : memref<2x5xf32, strided<[8, 1]>> to memref<2x5xf32>
  memref.dealloc %padded : memref<2x8xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %a = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !op
    %t = transform.graft.memref.trim_alloc %a : (!op) -> !op
    %c = transform.structured.match ops{["memref.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a copy to an otherwise unused argument}}
    transform.graft.memref.elide_copy %c : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%v: vector<2x8xf32>, %x: f32, %i: index, %out: memref<2x5xf32>) {
  %padded = memref.alloc() : memref<2x8xf32>
  vector.transfer_write %v, %padded[%i, %i] {in_bounds = [true, true]} : vector<2x8xf32>, memref<2x8xf32>
  %part = memref.subview %padded[0, 0] [2, 5] [1, 1] : memref<2x8xf32> to memref<2x5xf32, strided<[8, 1]>>
  // expected-note @below {{when applied to this op}}
  memref.copy %part, %out : memref<2x5xf32, strided<[8, 1]>> to memref<2x5xf32>
  vector.transfer_write %v, %padded[%i, %i] : vector<2x8xf32>, memref<2x8xf32>
  memref.dealloc %padded : memref<2x8xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %a = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !op
    %t = transform.graft.memref.trim_alloc %a : (!op) -> !op
    %c = transform.structured.match ops{["memref.copy"]} in %root : (!op) -> !op
    // expected-error @below {{only read after the copy}}
    transform.graft.memref.elide_copy %c : !op
    transform.yield
  }
}

// -----

func.func @may_alias(%in: memref<4xf32>, %out: memref<4xf32>) attributes {graft.may_alias} {
  %t = memref.alloc() : memref<4xf32>
  linalg.exp ins(%in : memref<4xf32>) outs(%t : memref<4xf32>)
  // expected-note @below {{when applied to this op}}
  memref.copy %t, %out : memref<4xf32> to memref<4xf32>
  return
}

func.func @aligned(%v: vector<4xf32>, %i: index, %out: memref<4xf32>) {
  %t = memref.alloc() {alignment = 16} : memref<4xf32>
  vector.store %v, %t[%i] {alignment = 16} : memref<4xf32>, vector<4xf32>
  // expected-note @below {{when applied to this op}}
  memref.copy %t, %out : memref<4xf32> to memref<4xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %copy = transform.structured.match ops{["memref.copy"]} in %root : (!op) -> !op
    // expected-error @below {{got one of a function with graft.may_alias}}
    // expected-error @below {{expected accesses that rely on no alignment, got 'vector.store'}}
    transform.graft.memref.elide_copy %copy : !op
    transform.yield
  }
}
