// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f() {
  // expected-note @below {{when applied to this op}}
  %r = tensor.empty() {target} : tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{wrong op kind: expected an op that implements TilingInterface, got 'tensor.empty'}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [2] : (!op) -> (!op, !op)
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
    // expected-error @below {{expected the tile size to be at least 0, got -2}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [-2] : (!op) -> (!op, !op)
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
    // expected-error @below {{expected at most 1 tile sizes for 'linalg.copy', got 2}}
    %r:3 = transform.graft.structured.tile_using_for %t tile_sizes [2, 2] : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  %size = affine.min affine_map<(n) -> (n, 0)>(%n) {target_size}
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy {target} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %size = transform.structured.match attributes {target_size} in %root : (!op) -> !op
    // expected-error @below {{expected the tile size to be positive, got a value of at most 0}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [%size]
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy {target} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  // expected-note @below {{defined here}}
  %size = arith.addi %n, %n {target_size} : index
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %size = transform.structured.match attributes {target_size} in %root : (!op) -> !op
    // expected-error @below {{expected the tile size to be defined before the target}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [%size]
      : (!op, !op) -> (!op, !op)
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
    // expected-error @below {{expected an interchange of at most 1 loops for 'linalg.copy', got 2}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [2] interchange = [1, 0]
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
    // expected-error @below {{expected the interchange to be a permutation, got [1, 1]}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [2] interchange = [1, 1]
      : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%b : tensor<8xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected indexing maps that slices can follow, got affine_map<(d0) -> (-d0 + 7)> for operand #0}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i mod 3)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<3xi32>) outs(%b : tensor<8xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected indexing maps that slices can follow}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i floordiv 3)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<3xi32>) outs(%b : tensor<8xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected indexing maps that slices can follow}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4x4xi32>, %b: tensor<4x4xi32>) -> tensor<4x4xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (i, 3 - j)>, affine_map<(i, j) -> (i, j)>]}
      ins(%a : tensor<4x4xi32>) outs(%b : tensor<4x4xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<4x4xi32>
  return %r : tensor<4x4xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected indexing maps that slices can follow}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%b : tensor<8xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be tiled, got 'linalg.generic': 'linalg.generic' op}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [2] {graft.unchecked}
      : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xi32, affine_map<(i) -> (i floordiv 2)>>, %b: memref<8xi32>) {
  // expected-note @below {{when applied to this op}}
  linalg.copy {target} ins(%a : memref<8xi32, affine_map<(i) -> (i floordiv 2)>>)
      outs(%b : memref<8xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected buffers with strided layouts}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %m = arith.addi %acc, %acc : i32
    %s = arith.addi %m, %x : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the reduction loops to keep their order, since init #0 may depend on it}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [0, 2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %m = arith.addi %acc, %acc : i32
    %s = arith.addi %m, %x : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the reduction loops to keep their order, since init #0 may depend on it}}
    %r:3 = transform.graft.structured.tile_using_for %t tile_sizes [1, 1] interchange = [1, 0]
      : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    vector.print %x : i32
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a reduction without side effects, since its order changes, got 'vector.print'}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [0, 2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x4xf32>) -> tensor<2x4xf32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.softmax {target} dimension(1) ins(%a : tensor<2x4xf32>) outs(%a : tensor<2x4xf32>)
      -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected loop 1 of 'linalg.softmax' to stay whole}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [0, 2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<6x6x1x1x1x1xf32>, %b: tensor<1x4x4x1xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.winograd_output_transform {target} fmr(F_4_3) ins(%a : tensor<6x6x1x1x1x1xf32>)
      outs(%b : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected loop 0 of 'linalg.winograd_output_transform' to stay whole}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x4xi32>, %b: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  %size = arith.addi %n, %n {target_size} : index
  // expected-note @below {{when applied to this op}}
  %r = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %b {target}
      : tensor<2x4xi32> -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %size = transform.structured.match attributes {target_size} in %root : (!op) -> !op
    // expected-error @below {{expected the tiles of loop 0 to start at multiples of the inner tile 4}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [%size]
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<5xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = tensor.pad %a low[1] high[2] {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    tensor.yield %n : i32
  } {target} : tensor<5xi32> to tensor<8xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be tiled, got 'tensor.pad'}}
    %r:2 = transform.graft.structured.tile_using_for %t tile_sizes [2] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{expected 1 results for loops, got 0}}
    %r = transform.graft.structured.tile_using_for %root tile_sizes [2] : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %p = transform.param.constant [2] -> !param
    // expected-error @below {{expected the tile sizes in a list or in params(...), got both}}
    %r:2 = transform.graft.structured.tile_using_for %root tile_sizes [2] params(tile_sizes = %p)
      : (!op, !param) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{expected one scalable flag for each of the 1 sizes, got 0}}
    %r:2 = transform.graft.structured.tile_using_for %root {static_sizes = array<i64: 2>}
      : (!op) -> (!op, !op)
    transform.yield
  }
}
