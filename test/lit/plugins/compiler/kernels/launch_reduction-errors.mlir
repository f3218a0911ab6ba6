// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-linalg} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
func.func @f(%a: memref<8x4xf32>, %s: memref<8xf32>, %n: index) {
  gpu.launch blocks(%x, %y, %z) in (%gx = %n, %gy = %n, %gz = %n) threads(%u, %v, %w) in (%bx = %n, %by = %n, %bz = %n) {
  // expected-note @below {{when applied to this op}}
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  gpu.terminator
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    // expected-error @below {{expected an op outside kernels}}
    transform.graft.kernel.launch_reduction %op : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: memref<8x4xf32>, %s: memref<8xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    // expected-error @below {{expected a power of two for threads, got 96}}
    transform.graft.kernel.launch_reduction %op {threads = 96} : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: memref<8x4xf32>, %s: memref<8xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    // expected-error @below {{expected a power of two for warp_size, got 24}}
    transform.graft.kernel.launch_reduction %op {warp_size = 24} : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: memref<8x4xf32>, %s: memref<8xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.reduce { arith.subf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    // expected-error @below {{expected an associative and commutative combiner with a neutral element, got 'arith.subf'}}
    transform.graft.kernel.launch_reduction %op : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.exp ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    // expected-error @below {{expected a reduction in which each point of the parallel loops has its own element of each init}}
    transform.graft.kernel.launch_reduction %op : (!op) -> !op
    transform.yield
  }
}
