// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-linalg} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
func.func @f(%a: memref<2x8xf32>, %b: memref<8x3xf32>, %c: memref<2x3xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %b : memref<2x8xf32>, memref<8x3xf32>) outs(%c : memref<2x3xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    // expected-error @below {{expected an extent of at least min_rows = 3, got 2}}
    transform.graft.kernel.match_contraction %op {min_rows = 3} : (!op) -> ()
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: memref<2x8xf32>, %b: memref<8x3xf32>, %c: memref<2x3xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %b : memref<2x8xf32>, memref<8x3xf32>) outs(%c : memref<2x3xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    // expected-error @below {{expected an extent of at least min_columns = 4, got 3}}
    transform.graft.kernel.match_contraction %op {min_columns = 4} : (!op) -> ()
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
    // expected-error @below {{expected a body that adds a product to its one init}}
    transform.graft.kernel.match_contraction %op : (!op) -> ()
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: memref<4x4xf32>, %b: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %b : memref<4x4xf32>, memref<4x4xf32>) outs(%a : memref<4x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    // expected-error @below {{expected a reduction in which each point of the parallel loops has its own element of the init}}
    transform.graft.kernel.match_contraction %op : (!op) -> ()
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
    // expected-error @below {{expected an extent of at least min_depth = 5, got 4}}
    transform.graft.kernel.match_reduction %op {min_depth = 5} : (!op) -> ()
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: memref<8x4xf32>, %s: memref<4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<4xf32>) dimensions = [0]
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    // expected-error @below {{expected at most max_columns = 3 columns, got 4}}
    transform.graft.kernel.match_reduction %op {max_columns = 3} : (!op) -> ()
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
    // expected-error @below {{expected an op with a reduction loop}}
    transform.graft.kernel.match_reduction %op {in_order} : (!op) -> ()
    transform.yield
  }
}
