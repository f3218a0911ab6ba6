// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt --symbol-dce %t | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// 14 is 2 * 3 + 2 * 4.
// CHECK-LABEL: @as_params(
// CHECK: linalg.copy {{.*}} -> tensor<3xi32>
// CHECK: linalg.copy {{.*}} -> tensor<4xi32>
// OUT: ( 1, 6, 4, 2, 7, 5, 3, 1, 6, 4, 2, 7, 5, 3 )
func.func @as_params(%a: tensor<14xi32>, %b: tensor<14xi32>) -> tensor<14xi32> {
  %r = linalg.copy {as_params} ins(%a : tensor<14xi32>)
      outs(%b : tensor<14xi32>) -> tensor<14xi32>
  return %r : tensor<14xi32>
}

// 14 is 2 * 4 + 1 * 6.
// CHECK-LABEL: @as_handles(
// CHECK: affine.apply affine_map<() -> (4)>
// CHECK-NEXT: affine.apply affine_map<() -> (6)>
// CHECK-NEXT: affine.apply affine_map<() -> (8)>
// OUT-NEXT: ( 1, 6, 4, 2, 7, 5, 3, 1, 6, 4, 2, 7, 5, 3 )
func.func @as_handles(%a: tensor<14xi32>, %b: tensor<14xi32>) -> tensor<14xi32> {
  %r = linalg.copy {as_handles} ins(%a : tensor<14xi32>)
      outs(%b : tensor<14xi32>) -> tensor<14xi32>
  return %r : tensor<14xi32>
}

// At run time the extent is 7, and then 0.
// CHECK-LABEL: @indivisible(
// CHECK: scf.for
// CHECK: scf.for
// OUT-NEXT: ( 1, 6, 4, 2, 7, 5, 3 )
func.func @indivisible(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.copy {indivisible} ins(%a : tensor<?xi32>)
      outs(%b : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CHECK-LABEL: @empty(
// CHECK: affine.max
// OUT-NEXT: ( 0, 0 )
func.func @empty(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.copy {empty} ins(%a : tensor<?xi32>)
      outs(%b : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CHECK-LABEL: @statically_empty(
// CHECK-NEXT: linalg.copy
func.func private @statically_empty(%a: tensor<0xi32>, %b: tensor<0xi32>) -> tensor<0xi32> {
  %r = linalg.copy {statically_empty} ins(%a : tensor<0xi32>)
      outs(%b : tensor<0xi32>) -> tensor<0xi32>
  return %r : tensor<0xi32>
}

// CHECK-LABEL: func @main(
func.func @main() {
  %c0 = arith.constant 0 : index

  %v14 = arith.constant dense<[1, 6, 4, 2, 7, 5, 3, 1, 6, 4, 2, 7, 5, 3]> : tensor<14xi32>
  %as_params = call @as_params(%v14, %v14) : (tensor<14xi32>, tensor<14xi32>) -> tensor<14xi32>
  %zero_i32 = arith.constant 0 : i32
  %as_params_out = vector.transfer_read %as_params[%c0], %zero_i32
    : tensor<14xi32>, vector<14xi32>
  vector.print %as_params_out : vector<14xi32>

  %as_handles = call @as_handles(%v14, %v14) : (tensor<14xi32>, tensor<14xi32>) -> tensor<14xi32>
  %as_handles_out = vector.transfer_read %as_handles[%c0], %zero_i32
    : tensor<14xi32>, vector<14xi32>
  vector.print %as_handles_out : vector<14xi32>

  %v7 = arith.constant dense<[1, 6, 4, 2, 7, 5, 3]> : tensor<7xi32>
  %v7_n = tensor.cast %v7 : tensor<7xi32> to tensor<?xi32>
  %indivisible = call @indivisible(%v7_n, %v7_n) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %indivisible_out = vector.transfer_read %indivisible[%c0], %zero_i32
    : tensor<?xi32>, vector<7xi32>
  vector.print %indivisible_out : vector<7xi32>

  %v0 = arith.constant dense<> : tensor<0xi32>
  %v0_n = tensor.cast %v0 : tensor<0xi32> to tensor<?xi32>
  %empty = call @empty(%v0_n, %v0_n) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %empty_out = vector.transfer_read %empty[%c0], %zero_i32 : tensor<?xi32>, vector<2xi32>
  vector.print %empty_out : vector<2xi32>
  return
}

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %as_params = transform.structured.match attributes {as_params} in %root : (!op) -> !op
    %four0 = transform.param.constant 4 -> !param
    %m0:3 = transform.graft.structured.multitile_sizes %as_params params(target_size = %four0 : !param) {dimension = 0}
      : (!op) -> !param
    %parts0 = transform.graft.structured.split %as_params after %m0#2 {dimension = 0} : !op, !param
    %part0:2 = transform.split_handle %parts0 : (!op) -> (!op, !op)
    %low0:2 = transform.graft.structured.tile_using_for %part0#0 tile_sizes [%m0#0]
      : (!op, !param) -> (!op, !op)
    %high0:2 = transform.graft.structured.tile_using_for %part0#1 tile_sizes [%m0#1]
      : (!op, !param) -> (!op, !op)

    %as_handles = transform.structured.match attributes {as_handles} in %root : (!op) -> !op
    %m1:3 = transform.graft.structured.multitile_sizes %as_handles {dimension = 0, target_size = 5, divisor = 2}
      : (!op) -> !op
    %parts1 = transform.graft.structured.split %as_handles after %m1#2 {dimension = 0} : !op, !op
    %part1:2 = transform.split_handle %parts1 : (!op) -> (!op, !op)
    %low1:2 = transform.graft.structured.tile_using_for %part1#0 tile_sizes [%m1#0]
      : (!op, !op) -> (!op, !op)
    %high1:2 = transform.graft.structured.tile_using_for %part1#1 tile_sizes [%m1#1]
      : (!op, !op) -> (!op, !op)

    %indivisible = transform.structured.match attributes {indivisible} in %root : (!op) -> !op
    %m2:3 = transform.graft.structured.multitile_sizes %indivisible {dimension = 0, target_size = 4, divisor = 2}
      : (!op) -> !op
    %parts2 = transform.graft.structured.split %indivisible after %m2#2 {dimension = 0} : !op, !op
    %part2:2 = transform.split_handle %parts2 : (!op) -> (!op, !op)
    %low2:2 = transform.graft.structured.tile_using_for %part2#0 tile_sizes [%m2#0]
      : (!op, !op) -> (!op, !op)
    %high2:2 = transform.graft.structured.tile_using_for %part2#1 tile_sizes [%m2#1]
      : (!op, !op) -> (!op, !op)

    %empty = transform.structured.match attributes {empty} in %root : (!op) -> !op
    %m3:3 = transform.graft.structured.multitile_sizes %empty {dimension = 0, target_size = 4}
      : (!op) -> !op
    %parts3 = transform.graft.structured.split %empty after %m3#2 {dimension = 0} : !op, !op
    %part3:2 = transform.split_handle %parts3 : (!op) -> (!op, !op)
    %low3:2 = transform.graft.structured.tile_using_for %part3#0 tile_sizes [%m3#0]
      : (!op, !op) -> (!op, !op)
    %high3:2 = transform.graft.structured.tile_using_for %part3#1 tile_sizes [%m3#1]
      : (!op, !op) -> (!op, !op)

    %statically_empty = transform.structured.match attributes {statically_empty} in %root
      : (!op) -> !op
    %m4:3 = transform.graft.structured.multitile_sizes %statically_empty {dimension = 0, target_size = 2}
      : (!op) -> !transform.param<i64>
    transform.yield
  }
}
