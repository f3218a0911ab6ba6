// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt --symbol-dce %t | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// The first producer is used inside only once the second is fused.
// CHECK-LABEL: @chain(
// CHECK: scf.forall
// CHECK: linalg.add {{.*}}fused{{.*}} -> tensor<4xi32>
// CHECK: linalg.mul {{.*}}fused{{.*}} -> tensor<4xi32>
// OUT: ( 6, 91, 45, 15, 1, 66, 28, 6 )
func.func @chain(%a: tensor<8xi32>) -> tensor<8xi32> {
  %p = linalg.add {chain_producer} ins(%a, %a : tensor<8xi32>, tensor<8xi32>)
      outs(%a : tensor<8xi32>) -> tensor<8xi32>
  %q = linalg.mul {chain_producer} ins(%p, %a : tensor<8xi32>, tensor<8xi32>)
      outs(%a : tensor<8xi32>) -> tensor<8xi32>
  %r = linalg.sub {chain} ins(%q, %a : tensor<8xi32>, tensor<8xi32>)
      outs(%a : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @shared_output(
// CHECK: shared_outs(%[[SHARED:.*]] = %arg2)
// CHECK: %[[PART:.*]] = tensor.extract_slice %[[SHARED]]
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[PART]]
// OUT-NEXT: ( ( 31, 83, 79 ), ( 49, 81, 106 ) )
func.func @shared_output(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %one = arith.constant 1 : i32
  %init = linalg.fill {shared_output_producer} ins(%one : i32) outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  %r = linalg.matmul {shared_output} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%init : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CHECK-LABEL: @dynamic_output(
// CHECK: shared_outs(%{{.*}} = %arg2)
// CHECK: linalg.fill
// OUT-NEXT: ( ( 31, 83, 79 ), ( 49, 81, 106 ) )
func.func @dynamic_output(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %c: tensor<?x?xi32>)
    -> tensor<?x?xi32> {
  %one = arith.constant 1 : i32
  %init = linalg.fill {dynamic_output_producer} ins(%one : i32) outs(%c : tensor<?x?xi32>) -> tensor<?x?xi32>
  %r = linalg.matmul {dynamic_output} ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>)
      outs(%init : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// The loop rewrites only half of the producer's result.
// CHECK-LABEL: @output_in_part(
// CHECK: %[[WHOLE:.*]] = linalg.generic
// CHECK: shared_outs(%{{.*}} = %[[WHOLE]])
// CHECK: linalg.generic
// OUT-NEXT: ( 16, 196, 100, 36, 2, 12, 8, 4 )
func.func @output_in_part(%a: tensor<8xi32>) -> tensor<8xi32> {
  %p = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%a : tensor<8xi32>) attrs = {output_in_part_producer} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  %r = scf.forall (%i) in (4) shared_outs(%o = %p) -> tensor<8xi32> {
    %s = tensor.extract_slice %o[%i] [1] [1] : tensor<8xi32> to tensor<1xi32>
    %n = linalg.mul ins(%s, %s : tensor<1xi32>, tensor<1xi32>)
        outs(%s : tensor<1xi32>) -> tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %n into %o[%i] [1] [1] : tensor<1xi32> into tensor<8xi32>
    }
  } {output_in_part}
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @used_later(
// CHECK: %[[LOOP:.*]]:2 = scf.forall
// CHECK: same_handle
// CHECK: return %[[LOOP]]#0, %[[LOOP]]#1
// OUT-NEXT: ( 16, 196, 100, 36, 4, 144, 64, 16 )
// OUT-NEXT: ( 4, 14, 10, 6, 2, 12, 8, 4 )
func.func @used_later(%a: tensor<8xi32>) -> (tensor<8xi32>, tensor<8xi32>) {
  %e = tensor.empty() : tensor<8xi32>
  %p = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%a : tensor<8xi32>) attrs = {used_later_producer} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  %r = scf.forall (%i) in (8) shared_outs(%o = %e) -> tensor<8xi32> {
    %s = tensor.extract_slice %p[%i] [1] [1] : tensor<8xi32> to tensor<1xi32>
    %n = linalg.mul ins(%s, %s : tensor<1xi32>, tensor<1xi32>)
        outs(%s : tensor<1xi32>) -> tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %n into %o[%i] [1] [1] : tensor<1xi32> into tensor<8xi32>
    }
  } {used_later}
  return %r, %p : tensor<8xi32>, tensor<8xi32>
}

// The loop computes only half of what the later user needs.
// CHECK-LABEL: @used_later_in_part(
// CHECK: %[[WHOLE:.*]] = linalg.generic
// CHECK: return %{{.*}}, %[[WHOLE]]
// OUT-NEXT: ( 16, 196, 100, 36, 1, 6, 4, 2 )
// OUT-NEXT: ( 4, 14, 10, 6, 2, 12, 8, 4 )
func.func @used_later_in_part(%a: tensor<8xi32>) -> (tensor<8xi32>, tensor<8xi32>) {
  %p = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%a : tensor<8xi32>) attrs = {used_later_in_part_producer} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  %r = scf.forall (%i) in (4) shared_outs(%o = %a) -> tensor<8xi32> {
    %s = tensor.extract_slice %p[%i] [1] [1] : tensor<8xi32> to tensor<1xi32>
    %n = linalg.mul ins(%s, %s : tensor<1xi32>, tensor<1xi32>)
        outs(%s : tensor<1xi32>) -> tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %n into %o[%i] [1] [1] : tensor<1xi32> into tensor<8xi32>
    }
  } {used_later_in_part}
  return %r, %p : tensor<8xi32>, tensor<8xi32>
}

// A pad has no init, so the loop starts from an empty tensor.
// CHECK-LABEL: @padded_output(
// CHECK: %[[EMPTY:.*]] = tensor.empty
// CHECK: shared_outs(%{{.*}} = %[[EMPTY]])
// OUT-NEXT: ( 81, 36, 16, 4, 49, 25, 81, 81 )
func.func @padded_output(%a: tensor<5xi32>) -> tensor<8xi32> {
  %nine = arith.constant 9 : i32
  %p = tensor.pad %a low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %nine : i32
  } {padded_output_producer} : tensor<5xi32> to tensor<8xi32>
  %r = scf.forall (%i) in (8) shared_outs(%o = %p) -> tensor<8xi32> {
    %s = tensor.extract_slice %o[%i] [1] [1] : tensor<8xi32> to tensor<1xi32>
    %n = linalg.mul ins(%s, %s : tensor<1xi32>, tensor<1xi32>)
        outs(%s : tensor<1xi32>) -> tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %n into %o[%i] [1] [1] : tensor<1xi32> into tensor<8xi32>
    }
  } {padded_output}
  return %r : tensor<8xi32>
}

// The last threads have no work, and their windows would start past the end.
// CHECK-LABEL: @idle_window(
// CHECK: %[[SIZE:.*]] = affine.max affine_map<()[s0] -> (s0, 0)>
// CHECK-NEXT: affine.min {{.*}}%[[SIZE]]
// CHECK: linalg.generic
// OUT-NEXT: ( 114, 122, 144, 103, 83 )
func.func @idle_window(%a: tensor<8xi32>, %b: tensor<4xi32>, %c: tensor<5xi32>) -> tensor<5xi32> {
  %p = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%a : tensor<8xi32>) attrs = {idle_window_producer} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  %r = linalg.conv_1d {idle_window} ins(%p, %b : tensor<8xi32>, tensor<4xi32>)
      outs(%c : tensor<5xi32>) -> tensor<5xi32>
  return %r : tensor<5xi32>
}

// CHECK-LABEL: @strided_slice(
// CHECK: scf.for
// CHECK-NEXT: linalg.generic {{.*}} outs(%{{.*}} : tensor<8xi32>)
// OUT-NEXT: ( 280, 180, 24, 192 )
func.func @strided_slice(%a: tensor<8xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %p = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%a : tensor<8xi32>) attrs = {strided_slice_producer} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%o = %b) -> tensor<4xi32> {
    %s = tensor.extract_slice %p[%i] [4] [2] : tensor<8xi32> to tensor<4xi32>
    %n = linalg.mul ins(%s, %o : tensor<4xi32>, tensor<4xi32>)
        outs(%o : tensor<4xi32>) -> tensor<4xi32>
    scf.yield %n : tensor<4xi32>
  } {strided_slice}
  return %r : tensor<4xi32>
}

// The producer reads its init, which the loop carries and changes.
// CHECK-LABEL: @same_init(
// CHECK: scf.for
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<4xi32>)
// OUT-NEXT: ( 4, 14, 10, 6, 2, 6, 4, 2 )
func.func @same_init(%a: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %p = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%a : tensor<8xi32>) attrs = {same_init_producer} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%o = %a) -> tensor<8xi32> {
    %s = tensor.extract_slice %p[%i] [4] [1] : tensor<8xi32> to tensor<4xi32>
    %n = tensor.insert_slice %s into %o[%i] [4] [1] : tensor<4xi32> into tensor<8xi32>
    scf.yield %n : tensor<8xi32>
  } {same_init}
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @rank_reduced(
// CHECK: scf.for
// CHECK: linalg.add {{.*}} -> tensor<1x4xi32>
// OUT-NEXT: ( 840, 240, 24, 168 )
func.func @rank_reduced(%a: tensor<2x4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %p = linalg.add {rank_reduced_producer} ins(%a, %a : tensor<2x4xi32>, tensor<2x4xi32>)
      outs(%a : tensor<2x4xi32>) -> tensor<2x4xi32>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%o = %b) -> tensor<4xi32> {
    %s = tensor.extract_slice %p[%i, 0] [1, 4] [1, 1] : tensor<2x4xi32> to tensor<4xi32>
    %n = linalg.mul ins(%s, %o : tensor<4xi32>, tensor<4xi32>)
        outs(%o : tensor<4xi32>) -> tensor<4xi32>
    scf.yield %n : tensor<4xi32>
  } {rank_reduced}
  return %r : tensor<4xi32>
}

// The copy cannot go among the writes.
// CHECK-LABEL: @written_directly(
// CHECK: scf.forall
// CHECK-NEXT: arith.constant
// CHECK-NEXT: scf.forall.in_parallel
// OUT-NEXT: ( 9, 9, 9, 9, 9, 9, 9, 9 )
func.func @written_directly(%a: tensor<8xi32>) -> tensor<8xi32> {
  %n = arith.constant {written_directly_producer} dense<9> : tensor<1xi32>
  %r = scf.forall (%i) in (8) shared_outs(%o = %a) -> tensor<8xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %n into %o[%i] [1] [1] : tensor<1xi32> into tensor<8xi32>
    }
  } {written_directly}
  return %r : tensor<8xi32>
}

// The loop writes to another buffer.
// CHECK-LABEL: @load(
// CHECK: scf.for
// CHECK-NEXT: memref.load
// OUT-NEXT: ( 10, 10, 1, 6 )
func.func @load(%a: memref<4xi32>, %b: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %v = memref.load %a[%c0] {load_producer} : memref<4xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    %w = arith.addi %v, %v : i32
    memref.store %w, %b[%i] : memref<4xi32>
  } {load}
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  %c0 = arith.constant 0 : index

  %v8 = arith.constant dense<[2, 7, 5, 3, 1, 6, 4, 2]> : tensor<8xi32>
  %chain = call @chain(%v8) : (tensor<8xi32>) -> tensor<8xi32>
  %zero_i32 = arith.constant 0 : i32
  %chain_out = vector.transfer_read %chain[%c0], %zero_i32 : tensor<8xi32>, vector<8xi32>
  vector.print %chain_out : vector<8xi32>

  %v2x4 = arith.constant dense<[[7, 5, 3, 1], [6, 4, 2, 7]]> : tensor<2x4xi32>
  %v4x3 = arith.constant dense<[[1, 6, 4], [2, 7, 5], [3, 1, 6], [4, 2, 7]]> : tensor<4x3xi32>
  %v2x3 = arith.constant dense<[[6, 4, 2], [7, 5, 3]]> : tensor<2x3xi32>
  %shared_output = call @shared_output(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %shared_output_out = vector.transfer_read %shared_output[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %shared_output_out : vector<2x3xi32>

  %v2x4_nxn = tensor.cast %v2x4 : tensor<2x4xi32> to tensor<?x?xi32>
  %v4x3_nxn = tensor.cast %v4x3 : tensor<4x3xi32> to tensor<?x?xi32>
  %v2x3_nxn = tensor.cast %v2x3 : tensor<2x3xi32> to tensor<?x?xi32>
  %dynamic_output = call @dynamic_output(%v2x4_nxn, %v4x3_nxn, %v2x3_nxn)
    : (tensor<?x?xi32>, tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  %dynamic_output_out = vector.transfer_read %dynamic_output[%c0, %c0], %zero_i32
    : tensor<?x?xi32>, vector<2x3xi32>
  vector.print %dynamic_output_out : vector<2x3xi32>

  %output_in_part = call @output_in_part(%v8) : (tensor<8xi32>) -> tensor<8xi32>
  %output_in_part_out = vector.transfer_read %output_in_part[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %output_in_part_out : vector<8xi32>

  %used_later:2 = call @used_later(%v8) : (tensor<8xi32>) -> (tensor<8xi32>, tensor<8xi32>)
  %used_later_out = vector.transfer_read %used_later#0[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %used_later_out : vector<8xi32>
  %used_later_out1 = vector.transfer_read %used_later#1[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %used_later_out1 : vector<8xi32>

  %used_later_in_part:2 = call @used_later_in_part(%v8)
    : (tensor<8xi32>) -> (tensor<8xi32>, tensor<8xi32>)
  %used_later_in_part_out = vector.transfer_read %used_later_in_part#0[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %used_later_in_part_out : vector<8xi32>
  %used_later_in_part_out1 = vector.transfer_read %used_later_in_part#1[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %used_later_in_part_out1 : vector<8xi32>

  %v5 = arith.constant dense<[6, 4, 2, 7, 5]> : tensor<5xi32>
  %padded_output = call @padded_output(%v5) : (tensor<5xi32>) -> tensor<8xi32>
  %padded_output_out = vector.transfer_read %padded_output[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %padded_output_out : vector<8xi32>

  %v4 = arith.constant dense<[5, 3, 1, 6]> : tensor<4xi32>
  %idle_window = call @idle_window(%v8, %v4, %v5)
    : (tensor<8xi32>, tensor<4xi32>, tensor<5xi32>) -> tensor<5xi32>
  %idle_window_out = vector.transfer_read %idle_window[%c0], %zero_i32
    : tensor<5xi32>, vector<5xi32>
  vector.print %idle_window_out : vector<5xi32>

  %strided_slice = call @strided_slice(%v8, %v4) : (tensor<8xi32>, tensor<4xi32>) -> tensor<4xi32>
  %strided_slice_out = vector.transfer_read %strided_slice[%c0], %zero_i32
    : tensor<4xi32>, vector<4xi32>
  vector.print %strided_slice_out : vector<4xi32>

  %same_init = call @same_init(%v8) : (tensor<8xi32>) -> tensor<8xi32>
  %same_init_out = vector.transfer_read %same_init[%c0], %zero_i32 : tensor<8xi32>, vector<8xi32>
  vector.print %same_init_out : vector<8xi32>

  %rank_reduced = call @rank_reduced(%v2x4, %v4)
    : (tensor<2x4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %rank_reduced_out = vector.transfer_read %rank_reduced[%c0], %zero_i32
    : tensor<4xi32>, vector<4xi32>
  vector.print %rank_reduced_out : vector<4xi32>

  %written_directly = call @written_directly(%v8) : (tensor<8xi32>) -> tensor<8xi32>
  %written_directly_out = vector.transfer_read %written_directly[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %written_directly_out : vector<8xi32>

  %w4 = arith.constant dense<[5, 3, 1, 6]> : vector<4xi32>
  %load_a = memref.alloca() : memref<4xi32>
  vector.transfer_write %w4, %load_a[%c0] : vector<4xi32>, memref<4xi32>
  %load_b = memref.alloca() : memref<4xi32>
  vector.transfer_write %w4, %load_b[%c0] : vector<4xi32>, memref<4xi32>
  call @load(%load_a, %load_b) : (memref<4xi32>, memref<4xi32>) -> ()
  %load_out = vector.transfer_read %load_b[%c0], %zero_i32 : memref<4xi32>, vector<4xi32>
  vector.print %load_out : vector<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %chain = transform.structured.match attributes {chain} in %root : (!op) -> !op
    %r0:2 = transform.graft.structured.tile_using_forall %chain tile_sizes [4] : (!op) -> (!op, !op)
    %p0 = transform.structured.match attributes {chain_producer} in %root : (!op) -> !op
    %f0:2 = transform.graft.structured.fuse_into_containing_op %p0 into %r0#1
      : (!op, !op) -> (!op, !op)
    transform.annotate %f0#0 "fused" : !op

    %shared_output = transform.structured.match attributes {shared_output} in %root : (!op) -> !op
    %r1:2 = transform.graft.structured.tile_using_forall %shared_output num_threads [2, 2]
      : (!op) -> (!op, !op)
    %p1 = transform.structured.match attributes {shared_output_producer} in %root : (!op) -> !op
    %f1:2 = transform.graft.structured.fuse_into_containing_op %p1 into %r1#1
      : (!op, !op) -> (!op, !op)

    %dynamic_output = transform.structured.match attributes {dynamic_output} in %root : (!op) -> !op
    %r2:2 = transform.graft.structured.tile_using_forall %dynamic_output tile_sizes [1, 2]
      : (!op) -> (!op, !op)
    %p2 = transform.structured.match attributes {dynamic_output_producer} in %root : (!op) -> !op
    %f2:2 = transform.graft.structured.fuse_into_containing_op %p2 into %r2#1
      : (!op, !op) -> (!op, !op)

    %output_in_part = transform.structured.match attributes {output_in_part} in %root : (!op) -> !op
    %p3 = transform.structured.match attributes {output_in_part_producer} in %root : (!op) -> !op
    %f3:2 = transform.graft.structured.fuse_into_containing_op %p3 into %output_in_part
      : (!op, !op) -> (!op, !op)

    %used_later = transform.structured.match attributes {used_later} in %root : (!op) -> !op
    %p4 = transform.structured.match attributes {used_later_producer} in %root : (!op) -> !op
    %f4:2 = transform.graft.structured.fuse_into_containing_op %p4 into %used_later
      : (!op, !op) -> (!op, !op)
    transform.annotate %used_later "same_handle" : !op

    %used_later_in_part = transform.structured.match attributes {used_later_in_part} in %root
      : (!op) -> !op
    %p5 = transform.structured.match attributes {used_later_in_part_producer} in %root
      : (!op) -> !op
    %f5:2 = transform.graft.structured.fuse_into_containing_op %p5 into %used_later_in_part
      : (!op, !op) -> (!op, !op)

    %padded_output = transform.structured.match attributes {padded_output} in %root : (!op) -> !op
    %p6 = transform.structured.match attributes {padded_output_producer} in %root : (!op) -> !op
    %f6:2 = transform.graft.structured.fuse_into_containing_op %p6 into %padded_output
      : (!op, !op) -> (!op, !op)

    %idle_window = transform.structured.match attributes {idle_window} in %root : (!op) -> !op
    %r7:2 = transform.graft.structured.tile_using_forall %idle_window num_threads [8]
      : (!op) -> (!op, !op)
    %p7 = transform.structured.match attributes {idle_window_producer} in %root : (!op) -> !op
    %f7:2 = transform.graft.structured.fuse_into_containing_op %p7 into %r7#1
      : (!op, !op) -> (!op, !op)

    %strided_slice = transform.structured.match attributes {strided_slice} in %root : (!op) -> !op
    %p8 = transform.structured.match attributes {strided_slice_producer} in %root : (!op) -> !op
    %f8:2 = transform.graft.structured.fuse_into_containing_op %p8 into %strided_slice
      : (!op, !op) -> (!op, !op)

    %same_init = transform.structured.match attributes {same_init} in %root : (!op) -> !op
    %p9 = transform.structured.match attributes {same_init_producer} in %root : (!op) -> !op
    %f9:2 = transform.graft.structured.fuse_into_containing_op %p9 into %same_init
      : (!op, !op) -> (!op, !op)

    %rank_reduced = transform.structured.match attributes {rank_reduced} in %root : (!op) -> !op
    %p10 = transform.structured.match attributes {rank_reduced_producer} in %root : (!op) -> !op
    %f10:2 = transform.graft.structured.fuse_into_containing_op %p10 into %rank_reduced
      : (!op, !op) -> (!op, !op)

    %written_directly = transform.structured.match attributes {written_directly} in %root
      : (!op) -> !op
    %p11 = transform.structured.match attributes {written_directly_producer} in %root : (!op) -> !op
    %f11:2 = transform.graft.structured.fuse_into_containing_op %p11 into %written_directly
      : (!op, !op) -> (!op, !op)

    %load = transform.structured.match attributes {load} in %root : (!op) -> !op
    %p12 = transform.structured.match attributes {load_producer} in %root : (!op) -> !op
    %f12:2 = transform.graft.structured.fuse_into_containing_op %p12 into %load
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
