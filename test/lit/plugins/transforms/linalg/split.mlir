// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt --symbol-dce %t | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// The first parts come before the second parts.
// CHECK-LABEL: @two_targets(
// CHECK: linalg.add {{.*}} -> tensor<3xi32>
// CHECK: linalg.add {{.*}} -> tensor<5xi32>
// CHECK: linalg.mul {second_in_list{{.*}} -> tensor<3xi32>
// OUT: ( 8, 98, 50, 18, 2, 72, 32, 8 )
func.func @two_targets(%a: tensor<8xi32>) -> tensor<8xi32> {
  %p = linalg.add {two_targets} ins(%a, %a : tensor<8xi32>, tensor<8xi32>)
      outs(%a : tensor<8xi32>) -> tensor<8xi32>
  %r = linalg.mul {two_targets} ins(%p, %a : tensor<8xi32>, tensor<8xi32>)
      outs(%a : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @reduction(
// CHECK: tensor<2x3xi32>
// CHECK: tensor<2x5xi32>
// OUT-NEXT: ( 115, 99 )
func.func @reduction(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {reduction} {
  ^bb0(%x: i32, %acc: i32):
    %i1 = linalg.index 1 : index
    %n1 = arith.index_cast %i1 : index to i32
    %w1 = arith.muli %x, %n1 : i32
    %s = arith.addi %acc, %w1 : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @many_parts(
// CHECK: linalg.copy {{.*}} -> tensor<2xi32>
// CHECK: linalg.copy {{.*}} -> tensor<5xi32>
// CHECK: linalg.copy {{.*}} -> tensor<1xi32>
// OUT-NEXT: ( 2, 7, 5, 3, 1, 6, 4, 2 )
func.func @many_parts(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = linalg.copy {many_parts} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @run_time(
// CHECK: linalg.copy
// CHECK: linalg.copy
// OUT-NEXT: ( 2, 7, 5, 3, 1, 6, 4, 2 )
func.func @run_time(%a: tensor<8xi32>, %b: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  %size = arith.addi %n, %n {run_time_size} : index
  %r = linalg.copy {run_time} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @at_zero(
// CHECK-NEXT: linalg.copy
// CHECK-NEXT: return
// OUT-NEXT: ( 2, 7, 5, 3, 1, 6, 4, 2 )
func.func @at_zero(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = linalg.copy {at_zero} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @past_the_end(
// CHECK-NEXT: linalg.copy
// CHECK-NEXT: return
// OUT-NEXT: ( 2, 7, 5, 3, 1, 6, 4, 2 )
func.func @past_the_end(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = linalg.copy {past_the_end} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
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

// CHECK-LABEL: @hidden_index(
// CHECK: linalg.generic
// OUT-NEXT: ( ( 64.9632, 90.6565, 16.3497, 42.0429 ), ( 40.9926, 66.6858, 92.379, 18.0723 ) )
func.func @hidden_index(%a: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %min = arith.constant 0.0 : f64
  %max = arith.constant 100.0 : f64
  %seed = arith.constant 7 : i32
  %r = linalg.fill_rng_2d {hidden_index} ins(%min, %max, %seed : f64, f64, i32)
      outs(%a : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}

// CHECK-LABEL: func @main(
func.func @main() {
  %c0 = arith.constant 0 : index

  %v8 = arith.constant dense<[2, 7, 5, 3, 1, 6, 4, 2]> : tensor<8xi32>
  %two_targets = call @two_targets(%v8) : (tensor<8xi32>) -> tensor<8xi32>
  %zero_i32 = arith.constant 0 : i32
  %two_targets_out = vector.transfer_read %two_targets[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %two_targets_out : vector<8xi32>

  %v2x8 = arith.constant dense<[[4, 2, 7, 5, 3, 1, 6, 4], [2, 7, 5, 3, 1, 6, 4, 2]]> : tensor<2x8xi32>
  %v2 = arith.constant dense<[3, 1]> : tensor<2xi32>
  %reduction = call @reduction(%v2x8, %v2) : (tensor<2x8xi32>, tensor<2xi32>) -> tensor<2xi32>
  %reduction_out = vector.transfer_read %reduction[%c0], %zero_i32 : tensor<2xi32>, vector<2xi32>
  vector.print %reduction_out : vector<2xi32>

  %many_parts = call @many_parts(%v8, %v8) : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
  %many_parts_out = vector.transfer_read %many_parts[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %many_parts_out : vector<8xi32>

  %c3 = arith.constant 3 : index
  %run_time = call @run_time(%v8, %v8, %c3)
    : (tensor<8xi32>, tensor<8xi32>, index) -> tensor<8xi32>
  %run_time_out = vector.transfer_read %run_time[%c0], %zero_i32 : tensor<8xi32>, vector<8xi32>
  vector.print %run_time_out : vector<8xi32>

  %at_zero = call @at_zero(%v8, %v8) : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
  %at_zero_out = vector.transfer_read %at_zero[%c0], %zero_i32 : tensor<8xi32>, vector<8xi32>
  vector.print %at_zero_out : vector<8xi32>

  %past_the_end = call @past_the_end(%v8, %v8) : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
  %past_the_end_out = vector.transfer_read %past_the_end[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %past_the_end_out : vector<8xi32>

  %v2x0 = arith.constant dense<> : tensor<2x0xi32>
  %v0x3 = arith.constant dense<> : tensor<0x3xi32>
  %v2x3 = arith.constant dense<[[6, 4, 2], [7, 5, 3]]> : tensor<2x3xi32>
  %empty_loop = call @empty_loop(%v2x0, %v0x3, %v2x3)
    : (tensor<2x0xi32>, tensor<0x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %empty_loop_out = vector.transfer_read %empty_loop[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %empty_loop_out : vector<2x3xi32>

  %v2x4f32 = arith.constant dense<[[7.0, 5.0, 3.0, 1.0], [6.0, 4.0, 2.0, 7.0]]> : tensor<2x4xf32>
  %hidden_index = call @hidden_index(%v2x4f32) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %zero_f32 = arith.constant 0.0 : f32
  %hidden_index_out = vector.transfer_read %hidden_index[%c0, %c0], %zero_f32
    : tensor<2x4xf32>, vector<2x4xf32>
  vector.print %hidden_index_out : vector<2x4xf32>
  return
}

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %two_targets = transform.structured.match attributes {two_targets} in %root : (!op) -> !op
    %r0 = transform.graft.structured.split %two_targets after 3 {dimension = 0} : !op
    %parts0:4 = transform.split_handle %r0 : (!op) -> (!op, !op, !op, !op)
    transform.annotate %parts0#1 "second_in_list" : !op

    %reduction = transform.structured.match attributes {reduction} in %root : (!op) -> !op
    %d1 = transform.param.constant 1 -> !param
    %r1 = transform.graft.structured.split %reduction after 3 params(dimension = %d1 : !param) : !op

    %many_parts = transform.structured.match attributes {many_parts} in %root : (!op) -> !op
    %p2 = transform.param.constant [2, 0, 5] -> !param
    %r2 = transform.graft.structured.split %many_parts after %p2 {dimension = 0, multiway} : !op, !param

    %run_time = transform.structured.match attributes {run_time} in %root : (!op) -> !op
    %size3 = transform.structured.match attributes {run_time_size} in %root : (!op) -> !op
    %r3 = transform.graft.structured.split %run_time after %size3 {dimension = 0} : !op, !op

    %at_zero = transform.structured.match attributes {at_zero} in %root : (!op) -> !op
    %r4 = transform.graft.structured.split %at_zero after 0 {dimension = 0} : !op

    %past_the_end = transform.structured.match attributes {past_the_end} in %root : (!op) -> !op
    %r5 = transform.graft.structured.split %past_the_end after 9 {dimension = 0} : !op

    %empty_loop = transform.structured.match attributes {empty_loop} in %root : (!op) -> !op
    %r6 = transform.graft.structured.split %empty_loop after 1 {dimension = 0} : !op

    %hidden_index = transform.structured.match attributes {hidden_index} in %root : (!op) -> !op
    %r7 = transform.graft.structured.split %hidden_index after 1 {dimension = 1} : !op
    transform.yield
  }
}
