// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt --symbol-dce %t | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: @matmul(
// CHECK: linalg.fill {fill} {{.*}} -> tensor<2x3x3xi32>
// CHECK: ["parallel", "parallel", "parallel"]
// CHECK-SAME: {tile}
// CHECK: } {loop}
// CHECK: linalg.reduce
// CHECK-SAME: merge
// OUT: ( ( 36, 86, 80 ), ( 55, 85, 108 ) )
func.func @matmul(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {matmul} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CHECK-LABEL: @indexed(
// CHECK: linalg.index 1
// CHECK-NEXT: affine.apply
// OUT-NEXT: ( 115, 99 )
func.func @indexed(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {indexed} {
  ^bb0(%x: i32, %acc: i32):
    %i1 = linalg.index 1 : index
    %n1 = arith.index_cast %i1 : index to i32
    %w1 = arith.muli %x, %n1 : i32
    %s = arith.addi %acc, %w1 : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @some_dims(
// CHECK: tensor.empty() : tensor<3xi32>
// OUT-NEXT: 30
func.func @some_dims(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {some_dims} {
  ^bb0(%x: i32, %acc: i32):
    %i0 = linalg.index 0 : index
    %n0 = arith.index_cast %i0 : index to i32
    %w0 = arith.muli %x, %n0 : i32
    %i1 = linalg.index 1 : index
    %n1 = arith.index_cast %i1 : index to i32
    %w1 = arith.muli %w0, %n1 : i32
    %s = arith.addi %acc, %w1 : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

// CHECK-LABEL: @two_inits(
// CHECK: linalg.reduce
// CHECK: linalg.reduce
// OUT-NEXT: ( 35, 31 )
// OUT-NEXT: ( 7, 7 )
func.func @two_inits(%a: tensor<2x8xi32>, %b: tensor<2xi32>, %c: tensor<2xi32>)
    -> (tensor<2xi32>, tensor<2xi32>) {
  %r:2 = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b, %c : tensor<2xi32>, tensor<2xi32>) attrs = {two_inits} {
  ^bb0(%x: i32, %acc: i32, %acc2: i32):
    %s = arith.addi %acc, %x : i32
    %m = arith.maxsi %acc2, %x : i32
    linalg.yield %s, %m : i32, i32
  } -> (tensor<2xi32>, tensor<2xi32>)
  return %r#0, %r#1 : tensor<2xi32>, tensor<2xi32>
}

// CHECK-LABEL: @mixed_extents(
// CHECK: tensor.cast {{.*}} to tensor<2x3xi32>
// OUT-NEXT: ( 35, 31 )
func.func @mixed_extents(%a: tensor<?x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<?x8xi32>) outs(%b : tensor<2xi32>) attrs = {mixed_extents} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// The flag rules out NaN, which is otherwise neutral.
// CHECK-LABEL: @no_nan(
// CHECK: arith.constant 0xFF800000 : f32
// OUT-NEXT: ( 7, 7 )
func.func @no_nan(%a: tensor<2x8xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xf32>) outs(%b : tensor<2xf32>) attrs = {no_nan} {
  ^bb0(%x: f32, %acc: f32):
    %s = arith.maxnumf %acc, %x fastmath<nnan> : f32
    linalg.yield %s : f32
  } -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// CHECK-LABEL: @window(
// CHECK: linalg.reduce
// OUT-NEXT: ( 60, 63, 73, 55, 44 )
func.func @window(%a: tensor<8xi32>, %b: tensor<4xi32>, %c: tensor<5xi32>) -> tensor<5xi32> {
  %r = linalg.conv_1d {window} ins(%a, %b : tensor<8xi32>, tensor<4xi32>)
      outs(%c : tensor<5xi32>) -> tensor<5xi32>
  return %r : tensor<5xi32>
}

// CHECK-LABEL: @no_loop(
// CHECK-NEXT: linalg.matmul {kept
// CHECK-NEXT: return
// OUT-NEXT: ( ( 36, 86, 80 ), ( 55, 85, 108 ) )
func.func @no_loop(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {no_loop} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CHECK-LABEL: func @main(
func.func @main() {
  %c0 = arith.constant 0 : index

  %v2x4 = arith.constant dense<[[7, 5, 3, 1], [6, 4, 2, 7]]> : tensor<2x4xi32>
  %v4x3 = arith.constant dense<[[1, 6, 4], [2, 7, 5], [3, 1, 6], [4, 2, 7]]> : tensor<4x3xi32>
  %v2x3 = arith.constant dense<[[6, 4, 2], [7, 5, 3]]> : tensor<2x3xi32>
  %matmul = call @matmul(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %zero_i32 = arith.constant 0 : i32
  %matmul_out = vector.transfer_read %matmul[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %matmul_out : vector<2x3xi32>

  %v2x8 = arith.constant dense<[[4, 2, 7, 5, 3, 1, 6, 4], [2, 7, 5, 3, 1, 6, 4, 2]]> : tensor<2x8xi32>
  %v2 = arith.constant dense<[3, 1]> : tensor<2xi32>
  %indexed = call @indexed(%v2x8, %v2) : (tensor<2x8xi32>, tensor<2xi32>) -> tensor<2xi32>
  %indexed_out = vector.transfer_read %indexed[%c0], %zero_i32 : tensor<2xi32>, vector<2xi32>
  vector.print %indexed_out : vector<2xi32>

  %v = arith.constant dense<1> : tensor<i32>
  %some_dims = call @some_dims(%v2x4, %v) : (tensor<2x4xi32>, tensor<i32>) -> tensor<i32>
  %some_dims_out = tensor.extract %some_dims[] : tensor<i32>
  vector.print %some_dims_out : i32

  %two_inits:2 = call @two_inits(%v2x8, %v2, %v2)
    : (tensor<2x8xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
  %two_inits_out = vector.transfer_read %two_inits#0[%c0], %zero_i32
    : tensor<2xi32>, vector<2xi32>
  vector.print %two_inits_out : vector<2xi32>
  %two_inits_out1 = vector.transfer_read %two_inits#1[%c0], %zero_i32
    : tensor<2xi32>, vector<2xi32>
  vector.print %two_inits_out1 : vector<2xi32>

  %v2x8_nx8 = tensor.cast %v2x8 : tensor<2x8xi32> to tensor<?x8xi32>
  %mixed_extents = call @mixed_extents(%v2x8_nx8, %v2)
    : (tensor<?x8xi32>, tensor<2xi32>) -> tensor<2xi32>
  %mixed_extents_out = vector.transfer_read %mixed_extents[%c0], %zero_i32
    : tensor<2xi32>, vector<2xi32>
  vector.print %mixed_extents_out : vector<2xi32>

  %v2x8f32 = arith.constant dense<[[4.0, 2.0, 7.0, 5.0, 3.0, 1.0, 6.0, 4.0], [2.0, 7.0, 5.0, 3.0, 1.0, 6.0, 4.0, 2.0]]> : tensor<2x8xf32>
  %v2f32 = arith.constant dense<[3.0, 1.0]> : tensor<2xf32>
  %no_nan = call @no_nan(%v2x8f32, %v2f32) : (tensor<2x8xf32>, tensor<2xf32>) -> tensor<2xf32>
  %zero_f32 = arith.constant 0.0 : f32
  %no_nan_out = vector.transfer_read %no_nan[%c0], %zero_f32 : tensor<2xf32>, vector<2xf32>
  vector.print %no_nan_out : vector<2xf32>

  %v8 = arith.constant dense<[2, 7, 5, 3, 1, 6, 4, 2]> : tensor<8xi32>
  %v4 = arith.constant dense<[5, 3, 1, 6]> : tensor<4xi32>
  %v5 = arith.constant dense<[6, 4, 2, 7, 5]> : tensor<5xi32>
  %window = call @window(%v8, %v4, %v5)
    : (tensor<8xi32>, tensor<4xi32>, tensor<5xi32>) -> tensor<5xi32>
  %window_out = vector.transfer_read %window[%c0], %zero_i32 : tensor<5xi32>, vector<5xi32>
  vector.print %window_out : vector<5xi32>

  %no_loop = call @no_loop(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %no_loop_out = vector.transfer_read %no_loop[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %no_loop_out : vector<2x3xi32>
  return
}

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.structured.match attributes {matmul} in %root : (!op) -> !op
    %r0:4 = transform.graft.structured.tile_reduction_using_for %matmul by tile_sizes = [0, 0, 3]
      : (!op) -> (!op, !op, !op, !op)
    transform.annotate %r0#0 "fill" : !op
    transform.annotate %r0#1 "tile" : !op
    transform.annotate %r0#2 "merge" : !op
    transform.annotate %r0#3 "loop" : !op

    %indexed = transform.structured.match attributes {indexed} in %root : (!op) -> !op
    %p1 = transform.param.constant [0, 3] -> !param
    %r1:4 = transform.graft.structured.tile_reduction_using_for %indexed by params(tile_sizes = %p1)
      : (!op, !param) -> (!op, !op, !op, !op)

    %some_dims = transform.structured.match attributes {some_dims} in %root : (!op) -> !op
    %r2:4 = transform.graft.structured.tile_reduction_using_for %some_dims reduction_dims = [1] by tile_sizes = [1, 3]
      : (!op) -> (!op, !op, !op, !op)

    %two_inits = transform.structured.match attributes {two_inits} in %root : (!op) -> !op
    %r3:6 = transform.graft.structured.tile_reduction_using_for %two_inits by tile_sizes = [0, 3]
      : (!op) -> (!op, !op, !op, !op, !op, !op)

    %mixed_extents = transform.structured.match attributes {mixed_extents} in %root : (!op) -> !op
    %r4:4 = transform.graft.structured.tile_reduction_using_for %mixed_extents by tile_sizes = [0, 3]
      : (!op) -> (!op, !op, !op, !op)

    %no_nan = transform.structured.match attributes {no_nan} in %root : (!op) -> !op
    %r5:4 = transform.graft.structured.tile_reduction_using_for %no_nan by tile_sizes = [0, 3]
      : (!op) -> (!op, !op, !op, !op)

    %window = transform.structured.match attributes {window} in %root : (!op) -> !op
    %r6:4 = transform.graft.structured.tile_reduction_using_for %window by tile_sizes = [0, 3]
      : (!op) -> (!op, !op, !op, !op)

    %no_loop = transform.structured.match attributes {no_loop} in %root : (!op) -> !op
    %r7:4 = transform.graft.structured.tile_reduction_using_for %no_loop by tile_sizes = [0]
      : (!op) -> (!op, !op, !op, !op)
    transform.annotate %r7#1 "kept" : !op
    transform.yield
  }
}
