// RUN: graft-run %s --config=reference --graft-interpreter --check --entry=idle_thread
// RUN: graft-run %s --config=reference --graft-interpreter --check --entry=empty_loop \
// RUN:   --input=random:0 --input=random:0
// RUN: graft-run %s --config=reference --graft-interpreter --check --entry=partial_tile --input=random \
// RUN:   --input=3
// RUN: graft-run %s --config=reference --graft-interpreter --check --entry=derived_extent \
// RUN:   --input=random:21 --input=random

#each = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}

// The last thread has no outputs, and its window would start past the end.
func.func @idle_thread(%a: tensor<7xi32>, %w: tensor<3xi32>, %b: tensor<5xi32>) -> tensor<5xi32> {
  %r = linalg.conv_1d {threads} ins(%a, %w : tensor<7xi32>, tensor<3xi32>)
    outs(%b : tensor<5xi32>) -> tensor<5xi32>
  return %r : tensor<5xi32>
}

// With no iterations, the table need have no first element.
func.func @empty_loop(%table: tensor<?xi32>, %a: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %r = linalg.generic #each outs(%a : tensor<?xi32>) attrs = {vectorize} {
  ^bb0(%x: i32):
    %first = tensor.extract %table[%c0] : tensor<?xi32>
    linalg.yield %first : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// The size of this view is static, though its type does not say so.
func.func @recast(%table: tensor<?xi32>, %a: memref<3xi32>) {
  %c0 = arith.constant 0 : index
  %view = memref.reinterpret_cast %a to offset: [0], sizes: [3], strides: [1]
    : memref<3xi32> to memref<?xi32>
  linalg.generic #each outs(%view : memref<?xi32>) attrs = {vectorize} {
  ^bb0(%x: i32):
    %first = tensor.extract %table[%c0] : tensor<?xi32>
    linalg.yield %first : i32
  }
  return
}

// A partial tile is not empty, so its padding divides as a real iteration does.
func.func @partial_tile(%a: tensor<9xi32>, %divisor: i32) -> tensor<9xi32> {
  %r = linalg.generic #each outs(%a : tensor<9xi32>) attrs = {pad} {
  ^bb0(%x: i32):
    %share = arith.divsi %x, %divisor : i32
    linalg.yield %share : i32
  } -> tensor<9xi32>
  return %r : tensor<9xi32>
}

// The tiles cover an extent that is computed from another.
func.func @derived_extent(%a: tensor<?xf32>, %w: tensor<3xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %a, %c0 : tensor<?xf32>
  %m = affine.apply affine_map<()[n] -> (n - 2)>()[%n]
  %empty = tensor.empty(%m) : tensor<?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %sums = linalg.conv_1d {tile} ins(%a, %w : tensor<?xf32>, tensor<3xf32>)
    outs(%zeros : tensor<?xf32>) -> tensor<?xf32>
  %r = linalg.negf {consumer} ins(%sums : tensor<?xf32>) outs(%empty : tensor<?xf32>)
    -> tensor<?xf32>
  return %r : tensor<?xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %threads = transform.structured.match attributes {threads} in %root : (!op) -> !op
    transform.graft.structured.tile_using_forall %threads num_threads [4] : (!op) -> (!op, !op)

    %vectorize = transform.structured.match attributes {vectorize} in %root : (!op) -> !op
    transform.graft.structured.vectorize %vectorize vector_sizes [4] : !op

    %pad = transform.structured.match attributes {pad} in %root : (!op) -> !op
    %part:2 = transform.graft.structured.tile_using_for %pad tile_sizes [8] : (!op) -> (!op, !op)
    transform.graft.structured.pad_tiling_interface %part#0 to padding_sizes [8]
      : (!op) -> (!op, !op)

    %tile = transform.structured.match attributes {tile} in %root : (!op) -> !op
    %consumer = transform.structured.match attributes {consumer} in %root : (!op) -> !op
    %tiled:2 = transform.graft.structured.tile_using_for %tile tile_sizes [8] : (!op) -> (!op, !op)
    transform.graft.structured.fuse_consumer %consumer into %tiled#1 : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
