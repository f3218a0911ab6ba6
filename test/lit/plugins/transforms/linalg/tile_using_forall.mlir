// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt --symbol-dce %t | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: @by_size(
// CHECK: scf.forall ({{.*}}) in (2, 2)
// CHECK: mapping = [#gpu.block<y>, #gpu.block<x>]
// OUT: ( ( 36, 86, 80 ), ( 55, 85, 108 ) )
func.func @by_size(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {by_size} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// The last thread has no work.
// CHECK-LABEL: @by_count(
// CHECK: scf.forall ({{.*}}) in (4)
// CHECK: affine.max
// OUT-NEXT: ( 7, 5, 3, 1, 6, 4 )
func.func @by_count(%a: tensor<6xi32>, %b: tensor<6xi32>) -> tensor<6xi32> {
  %r = linalg.copy {by_count} ins(%a : tensor<6xi32>)
      outs(%b : tensor<6xi32>) -> tensor<6xi32>
  return %r : tensor<6xi32>
}

// CHECK-LABEL: @dynamic(
// CHECK: %[[COUNT:.*]] = affine.apply affine_map<()[s0] -> (s0 ceildiv 3)>
// CHECK-NEXT: scf.forall ({{.*}}) in (%[[COUNT]])
// OUT-NEXT: ( 2, 7, 5, 3, 1, 6, 4, 2 )
func.func @dynamic(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.copy {dynamic} ins(%a : tensor<?xi32>)
      outs(%b : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CHECK-LABEL: @packed(
// CHECK: scf.forall ({{.*}}) in (2, 3)
// OUT-NEXT: ( ( 36, 86, 80 ), ( 55, 85, 108 ) )
func.func @packed(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {packed} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// A reduction loop with one tile is not shared.
// CHECK-LABEL: @one_thread(
// CHECK: scf.forall ({{.*}}) in (2, 1)
// OUT-NEXT: ( ( 36, 86, 80 ), ( 55, 85, 108 ) )
func.func @one_thread(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {one_thread} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CHECK-LABEL: @strided_init(
// CHECK: scf.forall
// OUT-NEXT: ( 7, 7, 8, 3, 2, 6, 10, 2 )
func.func @strided_init(%a: tensor<4xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>]}
      ins(%a : tensor<4xi32>) outs(%b : tensor<8xi32>) attrs = {strided_init} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// The offset is a product of two run-time values, which the printed IR must parse.
// CHECK-LABEL: @extent_from_dimension(
// CHECK: scf.forall
// OUT-NEXT: ( 4, 14, 10, 6, 2, 12, 8, 2 )
func.func @extent_from_dimension(%a: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %r = scf.for %i = %c0 to %n step %n iter_args(%o = %a) -> tensor<8xi32> {
    %size = affine.apply affine_map<(i) -> (7 - i)>(%i)
    %s = tensor.extract_slice %o[0] [%size] [1] : tensor<8xi32> to tensor<?xi32>
    %sum = linalg.add {extent_from_dimension} ins(%s, %s : tensor<?xi32>, tensor<?xi32>)
        outs(%s : tensor<?xi32>) -> tensor<?xi32>
    %w = tensor.insert_slice %sum into %o[0] [%size] [1] : tensor<?xi32> into tensor<8xi32>
    scf.yield %w : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}

// The last threads have no work, and must not take a slice of negative size.
// CHECK-LABEL: @idle_pack(
// CHECK: %[[SIZE:.*]] = affine.max affine_map<()[s0] -> (s0, 0)>
// CHECK-NEXT: %[[OFFSET:.*]] = affine.min
// CHECK-NEXT: tensor.extract_slice %arg0[%[[OFFSET]]] [%[[SIZE]]]
func.func private @idle_pack(%a: tensor<3xi32>, %b: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %nine = arith.constant 9 : i32
  %r = linalg.pack %a padding_value(%nine : i32) inner_dims_pos = [0] inner_tiles = [2]
      into %b {idle_pack} : tensor<3xi32> -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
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

// CHECK-LABEL: @no_iterations(
// CHECK-NEXT: linalg.copy
// CHECK-NEXT: return
func.func private @no_iterations(%a: tensor<0xi32>, %b: tensor<0xi32>) -> tensor<0xi32> {
  %r = linalg.copy {no_iterations} ins(%a : tensor<0xi32>)
      outs(%b : tensor<0xi32>) -> tensor<0xi32>
  return %r : tensor<0xi32>
}

// CHECK-LABEL: func @main(
func.func @main() {
  %c0 = arith.constant 0 : index

  %v2x4 = arith.constant dense<[[7, 5, 3, 1], [6, 4, 2, 7]]> : tensor<2x4xi32>
  %v4x3 = arith.constant dense<[[1, 6, 4], [2, 7, 5], [3, 1, 6], [4, 2, 7]]> : tensor<4x3xi32>
  %v2x3 = arith.constant dense<[[6, 4, 2], [7, 5, 3]]> : tensor<2x3xi32>
  %by_size = call @by_size(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %zero_i32 = arith.constant 0 : i32
  %by_size_out = vector.transfer_read %by_size[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %by_size_out : vector<2x3xi32>

  %v6 = arith.constant dense<[7, 5, 3, 1, 6, 4]> : tensor<6xi32>
  %by_count = call @by_count(%v6, %v6) : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi32>
  %by_count_out = vector.transfer_read %by_count[%c0], %zero_i32 : tensor<6xi32>, vector<6xi32>
  vector.print %by_count_out : vector<6xi32>

  %v8 = arith.constant dense<[2, 7, 5, 3, 1, 6, 4, 2]> : tensor<8xi32>
  %v8_n = tensor.cast %v8 : tensor<8xi32> to tensor<?xi32>
  %dynamic = call @dynamic(%v8_n, %v8_n) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %dynamic_out = vector.transfer_read %dynamic[%c0], %zero_i32 : tensor<?xi32>, vector<8xi32>
  vector.print %dynamic_out : vector<8xi32>

  %packed = call @packed(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %packed_out = vector.transfer_read %packed[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %packed_out : vector<2x3xi32>

  %one_thread = call @one_thread(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %one_thread_out = vector.transfer_read %one_thread[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %one_thread_out : vector<2x3xi32>

  %v4 = arith.constant dense<[5, 3, 1, 6]> : tensor<4xi32>
  %strided_init = call @strided_init(%v4, %v8) : (tensor<4xi32>, tensor<8xi32>) -> tensor<8xi32>
  %strided_init_out = vector.transfer_read %strided_init[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %strided_init_out : vector<8xi32>

  %c1 = arith.constant 1 : index
  %extent_from_dimension = call @extent_from_dimension(%v8, %c1)
    : (tensor<8xi32>, index) -> tensor<8xi32>
  %extent_from_dimension_out = vector.transfer_read %extent_from_dimension[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %extent_from_dimension_out : vector<8xi32>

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
    %by_size = transform.structured.match attributes {by_size} in %root : (!op) -> !op
    %r0:2 = transform.graft.structured.tile_using_forall %by_size tile_sizes [1, 2] (mapping = [#gpu.block<y>, #gpu.block<x>])
      : (!op) -> (!op, !op)

    %by_count = transform.structured.match attributes {by_count} in %root : (!op) -> !op
    %r1:2 = transform.graft.structured.tile_using_forall %by_count num_threads [4]
      : (!op) -> (!op, !op)

    %dynamic = transform.structured.match attributes {dynamic} in %root : (!op) -> !op
    %r2:2 = transform.graft.structured.tile_using_forall %dynamic tile_sizes [3]
      : (!op) -> (!op, !op)

    %packed = transform.structured.match attributes {packed} in %root : (!op) -> !op
    %list3 = transform.param.constant [2, 3] -> !param
    %r3:2 = transform.graft.structured.tile_using_forall %packed num_threads *(%list3)
      : (!op, !param) -> (!op, !op)

    %one_thread = transform.structured.match attributes {one_thread} in %root : (!op) -> !op
    %r4:2 = transform.graft.structured.tile_using_forall %one_thread num_threads [2, 0, 1]
      : (!op) -> (!op, !op)

    %strided_init = transform.structured.match attributes {strided_init} in %root : (!op) -> !op
    %r5:2 = transform.graft.structured.tile_using_forall %strided_init tile_sizes [2]
      : (!op) -> (!op, !op)

    %extent_from_dimension = transform.structured.match attributes {extent_from_dimension} in %root
      : (!op) -> !op
    %r6:2 = transform.graft.structured.tile_using_forall %extent_from_dimension num_threads [2]
      : (!op) -> (!op, !op)

    %idle_pack = transform.structured.match attributes {idle_pack} in %root : (!op) -> !op
    %r7:2 = transform.graft.structured.tile_using_forall %idle_pack num_threads [4]
      : (!op) -> (!op, !op)

    %no_loop = transform.structured.match attributes {no_loop} in %root : (!op) -> !op
    %r8:2 = transform.graft.structured.tile_using_forall %no_loop tile_sizes [0, 0]
      : (!op) -> (!op, !op)
    transform.annotate %r8#0 "kept" : !op

    %no_iterations = transform.structured.match attributes {no_iterations} in %root : (!op) -> !op
    %r9:2 = transform.graft.structured.tile_using_forall %no_iterations num_threads [2]
      : (!op) -> (!op, !op)
    transform.yield
  }
}
