// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt --symbol-dce %t | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: @chain(
// CHECK: scf.for
// CHECK: linalg.add
// CHECK: linalg.mul
// CHECK: linalg.sub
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

// CHECK-LABEL: @fill(
// CHECK-NOT: linalg.fill
// CHECK: scf.for {{.*}} step %c2
// CHECK-NEXT: scf.for
// CHECK: linalg.fill
// CHECK: linalg.matmul
// OUT-NEXT: ( ( 31, 83, 79 ), ( 49, 81, 106 ) )
func.func @fill(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %one = arith.constant 1 : i32
  %init = linalg.fill {fill_producer} ins(%one : i32) outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  %r = linalg.matmul {fill} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%init : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CHECK-LABEL: @forall(
// CHECK-NOT: linalg.fill
// CHECK: scf.forall
// CHECK: linalg.fill
// OUT-NEXT: ( ( 31, 83, 79 ), ( 49, 81, 106 ) )
func.func @forall(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %one = arith.constant 1 : i32
  %init = linalg.fill {forall_producer} ins(%one : i32) outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  %r = linalg.matmul {forall} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%init : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// Inside, the fill would reset the sum for each tile of k.
// CHECK-LABEL: @fill_before_reduction(
// CHECK: linalg.fill
// CHECK: scf.for
// CHECK-NOT: linalg.fill
// OUT-NEXT: ( ( 31, 83, 79 ), ( 49, 81, 106 ) )
func.func @fill_before_reduction(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %one = arith.constant 1 : i32
  %init = linalg.fill {fill_before_reduction_producer} ins(%one : i32) outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  %r = linalg.matmul {fill_before_reduction} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%init : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// The tiles leave out elements that the producer has to write.
// CHECK-LABEL: @init_in_part(
// CHECK: init_in_part_producer
// CHECK: scf.for
// CHECK-NOT: init_in_part_producer
// OUT-NEXT: ( 9, 14, 13, 6, 3, 12, 14, 4 )
func.func @init_in_part(%a: tensor<8xi32>, %b: tensor<4xi32>) -> tensor<8xi32> {
  %p = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%a : tensor<8xi32>) attrs = {init_in_part_producer} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>]}
      ins(%b : tensor<4xi32>) outs(%p : tensor<8xi32>) attrs = {init_in_part} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @reversed_producer(
// CHECK: scf.for
// CHECK-NOT: linalg.generic
// OUT-NEXT: ( 2, 4, 6, 1, 3, 5, 7, 2 )
func.func @reversed_producer(%a: tensor<8xi32>) -> tensor<8xi32> {
  %p = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%a : tensor<8xi32>) attrs = {reversed_producer_producer} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  %r = linalg.sub {reversed_producer} ins(%p, %a : tensor<8xi32>, tensor<8xi32>)
      outs(%a : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @printing_producer(
// CHECK: scf.for
// CHECK-NOT: linalg.generic
func.func private @printing_producer(%a: tensor<8xi32>) -> tensor<8xi32> {
  %p = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%a : tensor<8xi32>) attrs = {printing_producer_producer} {
  ^bb0(%x: i32, %acc: i32):
    vector.print %x : i32
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  %r = linalg.sub {printing_producer} ins(%p, %a : tensor<8xi32>, tensor<8xi32>)
      outs(%a : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @through_slice(
// CHECK: scf.for
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<2xi32>)
// OUT-NEXT: ( 15, 9, 3, 18 )
func.func @through_slice(%a: tensor<8xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %p = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<8xi32>) outs(%a : tensor<8xi32>) attrs = {through_slice_producer} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  %s = tensor.extract_slice %p[2] [4] [1] : tensor<8xi32> to tensor<4xi32>
  %r = linalg.add {through_slice} ins(%s, %b : tensor<4xi32>, tensor<4xi32>)
      outs(%b : tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: @empty_reduction(
// CHECK: scf.for
// CHECK-NOT: linalg.matmul
// OUT-NEXT: ( ( 12, 8, 4 ), ( 14, 10, 6 ) )
func.func @empty_reduction(%a: tensor<2x0xi32>, %b: tensor<0x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %p = linalg.matmul {empty_reduction_producer} ins(%a, %b : tensor<2x0xi32>, tensor<0x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  %r = linalg.add {empty_reduction} ins(%p, %c : tensor<2x3xi32>, tensor<2x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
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
  %fill = call @fill(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %fill_out = vector.transfer_read %fill[%c0, %c0], %zero_i32 : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %fill_out : vector<2x3xi32>

  %forall = call @forall(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %forall_out = vector.transfer_read %forall[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %forall_out : vector<2x3xi32>

  %fill_before_reduction = call @fill_before_reduction(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %fill_before_reduction_out = vector.transfer_read %fill_before_reduction[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %fill_before_reduction_out : vector<2x3xi32>

  %v4 = arith.constant dense<[5, 3, 1, 6]> : tensor<4xi32>
  %init_in_part = call @init_in_part(%v8, %v4) : (tensor<8xi32>, tensor<4xi32>) -> tensor<8xi32>
  %init_in_part_out = vector.transfer_read %init_in_part[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %init_in_part_out : vector<8xi32>

  %reversed_producer = call @reversed_producer(%v8) : (tensor<8xi32>) -> tensor<8xi32>
  %reversed_producer_out = vector.transfer_read %reversed_producer[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %reversed_producer_out : vector<8xi32>

  %through_slice = call @through_slice(%v8, %v4) : (tensor<8xi32>, tensor<4xi32>) -> tensor<4xi32>
  %through_slice_out = vector.transfer_read %through_slice[%c0], %zero_i32
    : tensor<4xi32>, vector<4xi32>
  vector.print %through_slice_out : vector<4xi32>

  %v2x0 = arith.constant dense<> : tensor<2x0xi32>
  %v0x3 = arith.constant dense<> : tensor<0x3xi32>
  %empty_reduction = call @empty_reduction(%v2x0, %v0x3, %v2x3)
    : (tensor<2x0xi32>, tensor<0x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %empty_reduction_out = vector.transfer_read %empty_reduction[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %empty_reduction_out : vector<2x3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %chain = transform.structured.match attributes {chain} in %root : (!op) -> !op
    %r0:2 = transform.graft.structured.fuse %chain tile_sizes [3] : (!op) -> (!op, !op)

    %fill = transform.structured.match attributes {fill} in %root : (!op) -> !op
    %r1:3 = transform.graft.structured.fuse %fill tile_sizes [1, 2] interchange [1, 0]
      : (!op) -> (!op, !op, !op)

    %forall = transform.structured.match attributes {forall} in %root : (!op) -> !op
    %r2:2 = transform.graft.structured.fuse %forall tile_sizes [1, 2] {use_forall}
      : (!op) -> (!op, !op)

    %fill_before_reduction = transform.structured.match attributes {fill_before_reduction} in %root
      : (!op) -> !op
    %r3:4 = transform.graft.structured.fuse %fill_before_reduction tile_sizes [1, 1, 2]
      : (!op) -> (!op, !op, !op, !op)

    %init_in_part = transform.structured.match attributes {init_in_part} in %root : (!op) -> !op
    %r4:2 = transform.graft.structured.fuse %init_in_part tile_sizes [2] : (!op) -> (!op, !op)

    %reversed_producer = transform.structured.match attributes {reversed_producer} in %root
      : (!op) -> !op
    %r5:2 = transform.graft.structured.fuse %reversed_producer tile_sizes [4] : (!op) -> (!op, !op)

    %printing_producer = transform.structured.match attributes {printing_producer} in %root
      : (!op) -> !op
    %r6:2 = transform.graft.structured.fuse %printing_producer tile_sizes [4] : (!op) -> (!op, !op)

    %through_slice = transform.structured.match attributes {through_slice} in %root : (!op) -> !op
    %r7:2 = transform.graft.structured.fuse %through_slice tile_sizes [2] {apply_cleanup}
      : (!op) -> (!op, !op)

    %empty_reduction = transform.structured.match attributes {empty_reduction} in %root
      : (!op) -> !op
    %r8:2 = transform.graft.structured.fuse %empty_reduction tile_sizes [1] : (!op) -> (!op, !op)
    transform.yield
  }
}
