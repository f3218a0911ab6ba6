// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt --symbol-dce %t | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: @indexed(
// CHECK: iterator_types = ["reduction", "parallel", "parallel"]
// OUT: ( ( 5, 20 ), ( 1, 22 ) )
func.func @indexed(%a: tensor<2x2x3xi32>, %b: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
      affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>]}
      ins(%a : tensor<2x2x3xi32>) outs(%b : tensor<2x2xi32>) attrs = {indexed} {
  ^bb0(%x: i32, %acc: i32):
    %i1 = linalg.index 1 : index
    %n1 = arith.index_cast %i1 : index to i32
    %w1 = arith.muli %x, %n1 : i32
    %i2 = linalg.index 2 : index
    %n2 = arith.index_cast %i2 : index to i32
    %w2 = arith.muli %w1, %n2 : i32
    %s = arith.addi %acc, %w2 : i32
    linalg.yield %s : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// The body depends on the order of k, which stays.
// CHECK-LABEL: @one_reduction(
// CHECK: iterator_types = ["reduction", "parallel"]
// OUT-NEXT: ( 1756, 1210 )
func.func @one_reduction(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {one_reduction} {
  ^bb0(%x: i32, %acc: i32):
    %m = arith.addi %acc, %acc : i32
    %s = arith.addi %m, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @sum(
// CHECK: affine_map<(d0, d1) -> (d1, d0)>
// OUT-NEXT: 36
func.func @sum(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {sum} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

// CHECK-LABEL: @no_list(
// CHECK: iterator_types = ["parallel", "reduction"]
// OUT-NEXT: ( 35, 31 )
func.func @no_list(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {no_list} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: func @main(
func.func @main() {
  %c0 = arith.constant 0 : index

  %v2x2x3 = arith.constant dense<[[[1, 6, 4], [2, 7, 5]], [[3, 1, 6], [4, 2, 7]]]> : tensor<2x2x3xi32>
  %v2x2 = arith.constant dense<[[5, 3], [1, 6]]> : tensor<2x2xi32>
  %indexed = call @indexed(%v2x2x3, %v2x2)
    : (tensor<2x2x3xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  %zero_i32 = arith.constant 0 : i32
  %indexed_out = vector.transfer_read %indexed[%c0, %c0], %zero_i32
    : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %indexed_out : vector<2x2xi32>

  %v2x8 = arith.constant dense<[[4, 2, 7, 5, 3, 1, 6, 4], [2, 7, 5, 3, 1, 6, 4, 2]]> : tensor<2x8xi32>
  %v2 = arith.constant dense<[3, 1]> : tensor<2xi32>
  %one_reduction = call @one_reduction(%v2x8, %v2)
    : (tensor<2x8xi32>, tensor<2xi32>) -> tensor<2xi32>
  %one_reduction_out = vector.transfer_read %one_reduction[%c0], %zero_i32
    : tensor<2xi32>, vector<2xi32>
  vector.print %one_reduction_out : vector<2xi32>

  %v2x4 = arith.constant dense<[[7, 5, 3, 1], [6, 4, 2, 7]]> : tensor<2x4xi32>
  %v = arith.constant dense<1> : tensor<i32>
  %sum = call @sum(%v2x4, %v) : (tensor<2x4xi32>, tensor<i32>) -> tensor<i32>
  %sum_out = tensor.extract %sum[] : tensor<i32>
  vector.print %sum_out : i32

  %no_list = call @no_list(%v2x8, %v2) : (tensor<2x8xi32>, tensor<2xi32>) -> tensor<2xi32>
  %no_list_out = vector.transfer_read %no_list[%c0], %zero_i32 : tensor<2xi32>, vector<2xi32>
  vector.print %no_list_out : vector<2xi32>
  return
}

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %indexed = transform.structured.match attributes {indexed} in %root : (!op) -> !op
    %r0 = transform.graft.structured.interchange %indexed iterator_interchange = [2, 0, 1]
      : (!op) -> !op

    %one_reduction = transform.structured.match attributes {one_reduction} in %root : (!op) -> !op
    %p1 = transform.param.constant [1, 0] -> !param
    %r1 = transform.graft.structured.interchange %one_reduction params(iterator_interchange = %p1 : !param)
      : (!op) -> !op

    %sum = transform.structured.match attributes {sum} in %root : (!op) -> !op
    %r2 = transform.graft.structured.interchange %sum iterator_interchange = [1, 0] : (!op) -> !op

    %no_list = transform.structured.match attributes {no_list} in %root : (!op) -> !op
    %r3 = transform.graft.structured.interchange %no_list : (!op) -> !op
    transform.yield
  }
}
