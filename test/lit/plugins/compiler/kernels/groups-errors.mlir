// RUN: graft-opt %s --graft-interpreter --split-input-file --verify-diagnostics

// The attributes of a group are claims, which the strategies check.

!op = !transform.any_op
#own = affine_map<(i)[j] -> (i, j)>

module attributes {transform.with_named_sequence} {
  func.func @another_row(%x: memref<4x4xf32>, %s: memref<4xf32>, %y: memref<4x4xf32>, %zero: f32) {
    linalg.fill {graft.group_start, graft.rows = affine_map<(i)[j] -> (i)>} ins(%zero : f32) outs(%s : memref<4xf32>)
    linalg.reduce { arith.addf } ins(%x : memref<4x4xf32>) outs(%s : memref<4xf32>) dimensions = [1] {graft.rows = #own}
    // expected-note @below {{when applied to this op}}
    linalg.broadcast ins(%s : memref<4xf32>) outs(%y : memref<4x4xf32>) dimensions = [0] {graft.group_end, graft.rows = #own}
    return
  }

  func.func @in_place(%x: memref<4x4xf32>, %s: memref<4xf32>, %zero: f32) {
    linalg.fill {graft.group_start, graft.rows = affine_map<(i)[j] -> (i)>} ins(%zero : f32) outs(%s : memref<4xf32>)
    linalg.reduce { arith.addf } ins(%x : memref<4x4xf32>) outs(%s : memref<4xf32>) dimensions = [1] {graft.rows = #own}
    // expected-note @below {{when applied to this op}}
    linalg.broadcast ins(%s : memref<4xf32>) outs(%x : memref<4x4xf32>) dimensions = [1] {graft.group_end, graft.rows = #own}
    return
  }

  func.func @other_length(%x: memref<4x?xf32>, %s: memref<4xf32>, %y: memref<4x?xf32>, %zero: f32) {
    linalg.fill {graft.group_start, graft.rows = affine_map<(i)[j] -> (i)>} ins(%zero : f32) outs(%s : memref<4xf32>)
    linalg.reduce { arith.addf } ins(%x : memref<4x?xf32>) outs(%s : memref<4xf32>) dimensions = [1] {graft.rows = #own}
    // expected-note @below {{when applied to this op}}
    linalg.broadcast ins(%s : memref<4xf32>) outs(%y : memref<4x?xf32>) dimensions = [1] {graft.group_end, graft.rows = #own}
    return
  }

  func.func @no_start(%s: memref<4xf32>, %y: memref<4x4xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.broadcast ins(%s : memref<4xf32>) outs(%y : memref<4x4xf32>) dimensions = [1] {graft.group_end, graft.rows = #own}
    return
  }

  func.func @no_reduction(%s: memref<4xf32>, %y: memref<4x4xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.broadcast ins(%s : memref<4xf32>) outs(%y : memref<4x4xf32>) dimensions = [1]
      {graft.group_start, graft.group_end, graft.rows = #own}
    return
  }

  func.func @missing_loop(%s: memref<4xf32>, %y: memref<4x4xf32>) {
    // expected-note @below {{when applied to this op}}
    linalg.broadcast ins(%s : memref<4xf32>) outs(%y : memref<4x4xf32>) dimensions = [1]
      {graft.group_start, graft.group_end, graft.rows = affine_map<(i)[j] -> (i, 0)>}
    return
  }

  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %last = transform.structured.match attributes {graft.group_end} in %root : (!op) -> !op
    // expected-error @below {{expected each op to read what another wrote at the same row and column}}
    // expected-error @below {{expected each init to be set by one op}}
    // expected-error @below {{expected the ops to agree on the extent of each row and column}}
    // expected-error @below {{expected ops with the attribute graft.rows, back to one with graft.group_start}}
    // expected-error @below {{expected a reduction along the columns}}
    // expected-error @below {{expected each op to have all the rows, all the columns or none}}
    transform.graft.kernel.vectorize_rows %last : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
#own = affine_map<(i)[j] -> (i, j)>

module attributes {transform.with_named_sequence} {
  func.func @no_contractions(%x: memref<4x4xf32>, %s: memref<4xf32>, %y: memref<4x4xf32>, %zero: f32) {
    linalg.fill {graft.group_start, graft.rows = affine_map<(i)[j] -> (i)>} ins(%zero : f32) outs(%s : memref<4xf32>)
    linalg.reduce { arith.addf } ins(%x : memref<4x4xf32>) outs(%s : memref<4xf32>) dimensions = [1] {graft.rows = #own}
    // expected-note @below {{when applied to this op}}
    linalg.broadcast ins(%s : memref<4xf32>) outs(%y : memref<4x4xf32>) dimensions = [1] {graft.group_end, graft.rows = #own}
    return
  }

  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %last = transform.structured.match attributes {graft.group_end} in %root : (!op) -> !op
    // expected-error @below {{expected a group of one column, between two contractions}}
    transform.graft.kernel.launch_attention %last : (!op) -> !op
    transform.yield
  }
}
