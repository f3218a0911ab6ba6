// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt --symbol-dce %t | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: @by_count(
// CHECK: tensor.empty() : tensor<2x3xi32>
// CHECK: scf.forall ({{.*}}) in (3)
// CHECK: mapping = [#gpu.thread<x>]
// CHECK: linalg.reduce
// OUT: ( 115, 99 )
func.func @by_count(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {by_count} {
  ^bb0(%x: i32, %acc: i32):
    %i1 = linalg.index 1 : index
    %n1 = arith.index_cast %i1 : index to i32
    %w1 = arith.muli %x, %n1 : i32
    %s = arith.addi %acc, %w1 : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @by_size(
// CHECK: tensor.empty() : tensor<2x2xi32>
// OUT-NEXT: ( 115, 99 )
func.func @by_size(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {by_size} {
  ^bb0(%x: i32, %acc: i32):
    %i1 = linalg.index 1 : index
    %n1 = arith.index_cast %i1 : index to i32
    %w1 = arith.muli %x, %n1 : i32
    %s = arith.addi %acc, %w1 : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// The last thread has no work.
// CHECK-LABEL: @dynamic(
// CHECK: scf.forall ({{.*}}) in (5)
// OUT-NEXT: ( 115, 99 )
func.func @dynamic(%a: tensor<2x?xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x?xi32>) outs(%b : tensor<2xi32>) attrs = {dynamic} {
  ^bb0(%x: i32, %acc: i32):
    %i1 = linalg.index 1 : index
    %n1 = arith.index_cast %i1 : index to i32
    %w1 = arith.muli %x, %n1 : i32
    %s = arith.addi %acc, %w1 : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @unsorted_dims(
// CHECK: tensor.empty() : tensor<2x4xi32>
// OUT-NEXT: 30
func.func @unsorted_dims(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {unsorted_dims} {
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

// CHECK-LABEL: @empty_loop(
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: return
// OUT-NEXT: ( ( 6, 4, 2 ), ( 7, 5, 3 ) )
func.func @empty_loop(%a: tensor<2x0xi32>, %b: tensor<0x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {empty_loop} ins(%a, %b : tensor<2x0xi32>, tensor<0x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CHECK-LABEL: func @main(
func.func @main() {
  %c0 = arith.constant 0 : index

  %v2x8 = arith.constant dense<[[4, 2, 7, 5, 3, 1, 6, 4], [2, 7, 5, 3, 1, 6, 4, 2]]> : tensor<2x8xi32>
  %v2 = arith.constant dense<[3, 1]> : tensor<2xi32>
  %by_count = call @by_count(%v2x8, %v2) : (tensor<2x8xi32>, tensor<2xi32>) -> tensor<2xi32>
  %zero_i32 = arith.constant 0 : i32
  %by_count_out = vector.transfer_read %by_count[%c0], %zero_i32 : tensor<2xi32>, vector<2xi32>
  vector.print %by_count_out : vector<2xi32>

  %by_size = call @by_size(%v2x8, %v2) : (tensor<2x8xi32>, tensor<2xi32>) -> tensor<2xi32>
  %by_size_out = vector.transfer_read %by_size[%c0], %zero_i32 : tensor<2xi32>, vector<2xi32>
  vector.print %by_size_out : vector<2xi32>

  %v2x8_2xn = tensor.cast %v2x8 : tensor<2x8xi32> to tensor<2x?xi32>
  %dynamic = call @dynamic(%v2x8_2xn, %v2) : (tensor<2x?xi32>, tensor<2xi32>) -> tensor<2xi32>
  %dynamic_out = vector.transfer_read %dynamic[%c0], %zero_i32 : tensor<2xi32>, vector<2xi32>
  vector.print %dynamic_out : vector<2xi32>

  %v2x4 = arith.constant dense<[[7, 5, 3, 1], [6, 4, 2, 7]]> : tensor<2x4xi32>
  %v = arith.constant dense<1> : tensor<i32>
  %unsorted_dims = call @unsorted_dims(%v2x4, %v) : (tensor<2x4xi32>, tensor<i32>) -> tensor<i32>
  %unsorted_dims_out = tensor.extract %unsorted_dims[] : tensor<i32>
  vector.print %unsorted_dims_out : i32

  %two_inits:2 = call @two_inits(%v2x8, %v2, %v2)
    : (tensor<2x8xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
  %two_inits_out = vector.transfer_read %two_inits#0[%c0], %zero_i32
    : tensor<2xi32>, vector<2xi32>
  vector.print %two_inits_out : vector<2xi32>
  %two_inits_out1 = vector.transfer_read %two_inits#1[%c0], %zero_i32
    : tensor<2xi32>, vector<2xi32>
  vector.print %two_inits_out1 : vector<2xi32>

  %v2x0 = arith.constant dense<> : tensor<2x0xi32>
  %v0x3 = arith.constant dense<> : tensor<0x3xi32>
  %v2x3 = arith.constant dense<[[6, 4, 2], [7, 5, 3]]> : tensor<2x3xi32>
  %empty_loop = call @empty_loop(%v2x0, %v0x3, %v2x3)
    : (tensor<2x0xi32>, tensor<0x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %empty_loop_out = vector.transfer_read %empty_loop[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %empty_loop_out : vector<2x3xi32>
  return
}

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %by_count = transform.structured.match attributes {by_count} in %root : (!op) -> !op
    %r0:4 = transform.graft.structured.tile_reduction_using_forall %by_count by num_threads = [0, 3] mapping = [#gpu.thread<x>]
      : (!op) -> (!op, !op, !op, !op)

    %by_size = transform.structured.match attributes {by_size} in %root : (!op) -> !op
    %r1:4 = transform.graft.structured.tile_reduction_using_forall %by_size by tile_sizes = [0, 5]
      : (!op) -> (!op, !op, !op, !op)

    %dynamic = transform.structured.match attributes {dynamic} in %root : (!op) -> !op
    %p2 = transform.param.constant [0, 5] -> !param
    %r2:4 = transform.graft.structured.tile_reduction_using_forall %dynamic by params(num_threads = %p2)
      : (!op, !param) -> (!op, !op, !op, !op)

    %unsorted_dims = transform.structured.match attributes {unsorted_dims} in %root : (!op) -> !op
    %r3:4 = transform.graft.structured.tile_reduction_using_forall %unsorted_dims reduction_dims = [1, 0] by num_threads = [2, 4]
      : (!op) -> (!op, !op, !op, !op)

    %two_inits = transform.structured.match attributes {two_inits} in %root : (!op) -> !op
    %r4:5 = transform.graft.structured.tile_reduction_using_forall %two_inits by num_threads = [0, 2]
      : (!op) -> (!op, !op, !op, !op, !op)

    %empty_loop = transform.structured.match attributes {empty_loop} in %root : (!op) -> !op
    %r5:4 = transform.graft.structured.tile_reduction_using_forall %empty_loop by num_threads = [0, 0, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
