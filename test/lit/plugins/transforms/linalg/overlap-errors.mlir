// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics -o /dev/null

!tile = memref<4xi32, strided<[1], offset: ?>>

func.func @may_alias(%a: memref<3x3xf32>, %c: memref<3x3xf32>) attributes {graft.may_alias} {
  // expected-note @below {{when applied to this op}}
  linalg.matmul {target} ins(%a, %a : memref<3x3xf32>, memref<3x3xf32>) outs(%c : memref<3x3xf32>)
  return
}

// Tiles of two views that are one element apart.
func.func @tiles(%m: memref<9xi32>, %i: index) {
  %a = memref.subview %m[0] [8] [1] : memref<9xi32> to memref<8xi32, strided<[1]>>
  %b = memref.subview %m[1] [8] [1] : memref<9xi32> to memref<8xi32, strided<[1], offset: 1>>
  %from = memref.subview %a[%i] [4] [1] : memref<8xi32, strided<[1]>> to !tile
  %to = memref.subview %b[%i] [4] [1] : memref<8xi32, strided<[1], offset: 1>> to !tile
  // expected-note @below {{when applied to this op}}
  linalg.generic {iterator_types = ["reduction"], target,
                  indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%from : !tile) outs(%to : !tile) {
  ^bb0(%x: i32, %y: i32):
    %sum = arith.addi %x, %y : i32
    linalg.yield %sum : i32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected buffers that do not overlap, got operands #0 and #2}}
    // expected-error @below {{expected buffers that do not overlap, got operands #0 and #1}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

!sum = memref<i32, strided<[], offset: 1>>
func.func @init_in_input(%m: memref<2x2xi32>) {
  %sum = memref.subview %m[0, 1] [1, 1] [1, 1] : memref<2x2xi32> to !sum
  // expected-note @below {{when applied to this op}}
  linalg.generic {iterator_types = ["reduction", "reduction"], target,
                  indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%m : memref<2x2xi32>) outs(%sum : !sum) {
  ^bb0(%x: i32, %so_far: i32):
    %next = arith.addi %x, %so_far : i32
    linalg.yield %next : i32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the reduction loops to keep their order}}
    transform.graft.structured.interchange %t iterator_interchange = [1, 0] : (!op) -> !op
    transform.yield
  }
}
