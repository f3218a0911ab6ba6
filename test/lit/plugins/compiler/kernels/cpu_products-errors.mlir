// RUN: graft-opt %s --split-input-file --graft-interpreter --verify-diagnostics

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8x32xf32>, %b: memref<32x8xf32>, %c: memref<8x8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.matmul ins(%a, %b : memref<8x32xf32>, memref<32x8xf32>) outs(%c : memref<8x8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected the name of a C function, got 'my tile'}}
    transform.graft.kernel.multiply_with %op
      {micro_kernel = "my tile", element_type = f32, tile_rows = 4, tile_columns = 8} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8x32xf32>, %b: memref<32x8xf32>, %c: memref<8x8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.matmul ins(%a, %b : memref<8x32xf32>, memref<32x8xf32>) outs(%c : memref<8x8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected a product that is summed as 'f64', which 'tile' takes; got 'f32'}}
    transform.graft.kernel.multiply_with %op
      {micro_kernel = "tile", element_type = f64, tile_rows = 4, tile_columns = 8} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8x32xf32>, %b: memref<32x8xf32>, %c: memref<8x8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.matmul ins(%a, %b : memref<8x32xf32>, memref<32x8xf32>) outs(%c : memref<8x8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected the tile_rows to be from 1 to 64, got 65}}
    transform.graft.kernel.multiply_with %op
      {micro_kernel = "tile", element_type = f32, tile_rows = 65, tile_columns = 8} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func private @tile(f32)
  func.func @f(%a: memref<8x32xf32>, %b: memref<32x8xf32>, %c: memref<8x8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.matmul ins(%a, %b : memref<8x32xf32>, memref<32x8xf32>) outs(%c : memref<8x8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected the module's 'tile' to be a func.func of type '(i64, !llvm.ptr, i64, i64, !llvm.ptr, !llvm.ptr) -> ()'}}
    transform.graft.kernel.multiply_with %op
      {micro_kernel = "tile", element_type = f32, tile_rows = 4, tile_columns = 8} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8x32xf32>, %b: memref<32x8xf32>, %c: memref<8x8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.matmul ins(%a, %b : memref<8x32xf32>, memref<32x8xf32>) outs(%c : memref<8x8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected a product that is summed as 'i32', got 'f32'}}
    transform.graft.kernel.match_sum_type %op is i32 : !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8x32xf32>, %b: memref<32x8xf32>, %c: memref<8x8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.matmul ins(%a, %b : memref<8x32xf32>, memref<32x8xf32>) outs(%c : memref<8x8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected the tile_columns to be from 0 to 256, got 257}}
    transform.graft.kernel.pack_constants %op {tile_columns = 257} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8x32xf32>, %b: memref<32x8xf32>, %c: memref<8x8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.matmul ins(%a, %b : memref<8x32xf32>, memref<32x8xf32>) outs(%c : memref<8x8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected at most 4 rows, and several columns}}
    transform.graft.kernel.dot_products %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<32xf32>, %b: memref<32x8xf32>, %c: memref<8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.vecmat ins(%a, %b : memref<32xf32>, memref<32x8xf32>) outs(%c : memref<8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.vecmat"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected columns that are contiguous for at least 16 steps of the depth}}
    transform.graft.kernel.match_dot_products %op : (!transform.any_op) -> ()
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<10xf32>, %b: memref<3xf32>, %c: memref<8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.conv_1d ins(%a, %b : memref<10xf32>, memref<3xf32>) outs(%c : memref<8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected one init, two parallel loops, and a static window of 2 to 1024 steps}}
    transform.graft.kernel.match_windows %op : !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<8x32xf32>, %b: memref<32x8xf32>, %c: memref<8x8xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.matmul ins(%a, %b : memref<8x32xf32>, memref<32x8xf32>) outs(%c : memref<8x8xf32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected a window that slides along the init's last dimension but one}}
    transform.graft.kernel.slide_windows %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
