// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: memref<2x8xi32>, %b: memref<8xi32>, %c: memref<2xi32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matvec {target} ins(%a, %b : memref<2x8xi32>, memref<8xi32>)
      outs(%c : memref<2xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op that gives tensors, got 'linalg.matvec' with no result}}
    %r:4 = transform.graft.structured.tile_reduction_using_for %t by tile_sizes = [0, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {target} {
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
    // expected-error @below {{expected only reduction loops to be tiled, got the parallel loop 0}}
    %r:4 = transform.graft.structured.tile_reduction_using_for %t by tile_sizes = [1, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {target} {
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
    // expected-error @below {{expected the reduction_dims to be from 0 to 1, got 7}}
    %r:4 = transform.graft.structured.tile_reduction_using_for %t reduction_dims = [7] by tile_sizes = [0, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {target} {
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
    // expected-error @below {{expected 'reduction_dims' to name distinct reduction loops, got [0]}}
    %r:4 = transform.graft.structured.tile_reduction_using_for %t reduction_dims = [0] by tile_sizes = [0, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {target} {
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
    // expected-error @below {{or one for each of the 1 inits, got 5 results in all}}
    %r:5 = transform.graft.structured.tile_reduction_using_for %t by tile_sizes = [0, 2]
      : (!op) -> (!op, !op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %m = arith.addi %acc, %acc : i32
    %s = arith.addi %m, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the body to combine init #0 with one value in one op}}
    %r:4 = transform.graft.structured.tile_reduction_using_for %t by tile_sizes = [0, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.subi %x, %acc : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an associative and commutative combiner with a neutral element, got 'arith.subi' on 'i32'}}
    %r:4 = transform.graft.structured.tile_reduction_using_for %t by tile_sizes = [0, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    vector.print %x : i32
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a reduction without side effects}}
    %r:4 = transform.graft.structured.tile_reduction_using_for %t by tile_sizes = [0, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xi32>, %b: tensor<2x8xi32>) -> tensor<2x8xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, k)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2x8xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<2x8xi32>
  return %r : tensor<2x8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected loop 1 to be reduced in every init, got it as an index of init #0}}
    %r:4 = transform.graft.structured.tile_reduction_using_for %t by tile_sizes = [0, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xi32>, %b: tensor<1x2xi32>) -> tensor<1x2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (0, i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<1x2xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<1x2xi32>
  return %r : tensor<1x2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected each index to be a loop of its own}}
    %r:4 = transform.graft.structured.tile_reduction_using_for %t by tile_sizes = [0, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xindex>, %b: tensor<2xindex>) -> tensor<2xindex> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xindex>) outs(%b : tensor<2xindex>) attrs = {target} {
  ^bb0(%x: index, %acc: index):
    %s = arith.maxsi %acc, %x : index
    linalg.yield %s : index
  } -> tensor<2xindex>
  return %r : tensor<2xindex>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a neutral element that does not depend on the width of 'index', got 'arith.maxsi'}}
    %r:4 = transform.graft.structured.tile_reduction_using_for %t by tile_sizes = [0, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xcomplex<f32>>, %b: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xcomplex<f32>>) outs(%b : tensor<2xcomplex<f32>>) attrs = {target} {
  ^bb0(%x: complex<f32>, %acc: complex<f32>):
    %s = complex.add %acc, %x : complex<f32>
    linalg.yield %s : complex<f32>
  } -> tensor<2xcomplex<f32>>
  return %r : tensor<2xcomplex<f32>>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be tiled into partial reductions}}
    %r:4 = transform.graft.structured.tile_reduction_using_for %t by tile_sizes = [0, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
