// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy {target} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the thread count to be at least 0, got -2}}
    %r:2 = transform.graft.structured.tile_using_forall %t num_threads [-2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy {target} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected at most 1 thread counts for 'linalg.copy', got 2}}
    %r:2 = transform.graft.structured.tile_using_forall %t num_threads [2, 2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy {target} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %p = transform.param.constant "four" -> !param
    // expected-error @below {{expected the tile size to be an integer, got "four"}}
    %r:2 = transform.graft.structured.tile_using_forall %t tile_sizes [%p]
      : (!op, !param) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy {target} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected one mapping for each of the 1 tiled loops, got 2}}
    %r:2 = transform.graft.structured.tile_using_forall %t tile_sizes [2] (mapping = [#gpu.block<y>, #gpu.block<x>])
      : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>) -> tensor<2x3xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.matmul {target} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected distinct mappings, got #gpu.block<x> twice}}
    %r:2 = transform.graft.structured.tile_using_forall %t tile_sizes [1, 1] (mapping = [#gpu.block<x>, #gpu.block<x>])
      : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>) -> tensor<2x3xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.matmul {target} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected only parallel loops to be shared among threads, got the reduction loop 2}}
    %r:2 = transform.graft.structured.tile_using_forall %t tile_sizes [0, 0, 2]
      : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x4xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<2xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the tiles of loop 1 to write disjoint slices}}
    %r:2 = transform.graft.structured.tile_using_forall %t tile_sizes [0, 2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<6xi32>) -> tensor<6xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i + 2)>]}
      ins(%a : tensor<4xi32>) outs(%b : tensor<6xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<6xi32>
  return %r : tensor<6xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the tiles of loop 0 to write disjoint slices}}
    %r:2 = transform.graft.structured.tile_using_forall %t tile_sizes [2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>, %b: tensor<6xi32>) -> tensor<6xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<3xi32>) outs(%b : tensor<6xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<6xi32>
  return %r : tensor<6xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected indexing maps that slices can follow}}
    %r:2 = transform.graft.structured.tile_using_forall %t num_threads [2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{expected 'num_threads' or 'tile_sizes'}}
    %r:2 = transform.graft.structured.tile_using_forall %root : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{expected a packed list or its entries, got both}}
    %r:2 = "transform.graft.structured.tile_using_forall"(%root, %root) <{static_tile_sizes = array<i64: 2>, operandSegmentSizes = array<i32: 1, 0, 0, 0, 1>}>
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
