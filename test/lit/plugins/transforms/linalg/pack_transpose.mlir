// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt %t --transform-preload-library=transform-library-paths=%S/Inputs/lower-layouts.mlir \
// RUN:   --transform-interpreter | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: func @input(
// CHECK: outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2]
// CHECK: (d0, d1, d2, d3) -> (d1, d0, d3, d2)
// OUT: ( ( ( ( -8, -4, 6 ), ( 6, 4, 0 ) ), ( ( -1, -3, 0 ), ( 4, -9, 4 ) ) ) )
func.func @input() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[[5, 1, -1], [-3, 1, -2]], [[-2, 2, 3], [-3, 5, 1]]]]>
      : tensor<1x2x2x3xi32>
  %b = arith.constant dense<[[-3, -3, 5, -3, -1, 3], [3, 5, -2, 1, -4, 5]]> : tensor<2x6xi32>
  %p = linalg.pack %b inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %a : tensor<2x6xi32>
      -> tensor<1x2x2x3xi32>
  %r = linalg.sub {input} ins(%p, %a : tensor<1x2x2x3xi32>, tensor<1x2x2x3xi32>)
      outs(%a : tensor<1x2x2x3xi32>) -> tensor<1x2x2x3xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0, %i0, %i0], %pad
      : tensor<1x2x2x3xi32>, vector<1x2x2x3xi32>
  vector.print %out : vector<1x2x2x3xi32>
  return
}

// The unpack is not the target, so it keeps its layout.
// CHECK-LABEL: func @init(
// CHECK: linalg.transpose
// CHECK: linalg.unpack {{.*}} inner_tiles = [2, 3]
// OUT-NEXT: ( ( 5, 2, -4, 0, 9, -6 ), ( 5, 0, -7, 7, 4, -2 ) )
func.func @init() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[[-3, -4, 3], [-2, 1, 3]], [[3, -4, 2], [-4, -1, 3]]]]>
      : tensor<1x2x2x3xi32>
  %b = arith.constant dense<[[2, -2, -1, 3, 5, -4], [3, 1, -4, 3, 3, 1]]> : tensor<2x6xi32>
  %p = linalg.pack %b inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %a : tensor<2x6xi32>
      -> tensor<1x2x2x3xi32>
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "parallel", "parallel"],
      indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>,
          affine_map<(i, j, k, l) -> (i, j, k, l)>]}
      ins(%a : tensor<1x2x2x3xi32>) outs(%p : tensor<1x2x2x3xi32>) attrs = {init} {
  ^bb0(%x: i32, %old: i32):
    %s = arith.subi %old, %x : i32
    linalg.yield %s : i32
  } -> tensor<1x2x2x3xi32>
  %u = linalg.unpack %r inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %b : tensor<1x2x2x3xi32>
      -> tensor<2x6xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %u[%i0, %i0], %pad : tensor<2x6xi32>, vector<2x6xi32>
  vector.print %out : vector<2x6xi32>
  return
}

// CHECK-LABEL: func @second_user(
// CHECK: linalg.transpose
// CHECK: linalg.unpack {{.*}} inner_tiles = [3, 2]
// OUT-NEXT: ( ( ( ( -2, 1, 1 ), ( 2, 5, 4 ) ), ( ( 3, 0, -7 ), ( -4, 3, 6 ) ) ) )
func.func @second_user() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[[-1, -3, 1], [-3, -4, -1]], [[-1, 1, 3], [3, 2, -3]]]]>
      : tensor<1x2x2x3xi32>
  %b = arith.constant dense<[[-3, -2, 2, 2, 1, -4], [-1, 1, 3, -1, 5, 3]]> : tensor<2x6xi32>
  %p = linalg.pack %b inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %a : tensor<2x6xi32>
      -> tensor<1x2x2x3xi32>
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "parallel", "parallel"],
      indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>,
          affine_map<(i, j, k, l) -> (i, j, k, l)>]}
      ins(%a : tensor<1x2x2x3xi32>) outs(%p : tensor<1x2x2x3xi32>) attrs = {second_user} {
  ^bb0(%x: i32, %old: i32):
    %s = arith.subi %old, %x : i32
    linalg.yield %s : i32
  } -> tensor<1x2x2x3xi32>
  %u = linalg.unpack %r inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %b {unpack}
      : tensor<1x2x2x3xi32> -> tensor<2x6xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0, %i0, %i0], %pad
      : tensor<1x2x2x3xi32>, vector<1x2x2x3xi32>
  vector.print %out : vector<1x2x2x3xi32>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @input() : () -> ()
  call @init() : () -> ()
  call @second_user() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %input = transform.structured.match attributes {input} in %root : (!op) -> !op
    %p0 = transform.get_producer_of_operand %input[0] : (!op) -> !op
    transform.graft.structured.pack_transpose %p0 with_compute_op(%input) outer_perm = [1,
        0] inner_perm = [1, 0] : (!op, !op) -> (!op, !op, !op)

    %init = transform.structured.match attributes {init} in %root : (!op) -> !op
    %p1 = transform.get_producer_of_operand %init[1] : (!op) -> !op
    transform.graft.structured.pack_transpose %p1 with_compute_op(%init) inner_perm = [1, 0]
        : (!op, !op) -> (!op, !op, !op)

    %second_user = transform.structured.match attributes {second_user} in %root : (!op) -> !op
    %u = transform.structured.match attributes {unpack} in %root : (!op) -> !op
    %order = transform.param.constant [1, 0] -> !transform.any_param
    transform.graft.structured.pack_transpose %u with_compute_op(%second_user)
        params(inner_perm = %order) : (!op, !op, !transform.any_param) -> (!op, !op, !op)
    transform.yield
  }
}
