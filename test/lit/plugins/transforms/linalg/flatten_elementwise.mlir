// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: func @named(
// CHECK: linalg.sub {{.*}} -> tensor<6xi32>
// OUT: ( ( 2, 0, 2 ), ( -7, 0, -3 ) )
func.func @named() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[-1, -4, 5], [-2, 2, -4]]> : tensor<2x3xi32>
  %b = arith.constant dense<[[-3, -4, 3], [5, 2, -1]]> : tensor<2x3xi32>
  %c = arith.constant dense<[[1, 2, 5], [2, 5, 2]]> : tensor<2x3xi32>
  %r = linalg.sub {named} ins(%a, %b : tensor<2x3xi32>, tensor<2x3xi32>) outs(%c : tensor<2x3xi32>)
      -> tensor<2x3xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0], %pad : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %out : vector<2x3xi32>
  return
}

// CHECK-LABEL: func @broadcast(
// CHECK: (d0, d1) -> (d1)
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<6xi32>)
// OUT-NEXT: ( ( 2, 1, 2 ), ( 2, 1, 2 ) )
func.func @broadcast() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[2, 1, 2]> : tensor<3xi32>
  %b = arith.constant dense<[[-3, -3, 3], [-1, -1, -2]]> : tensor<2x3xi32>
  %r = linalg.broadcast ins(%a : tensor<3xi32>) outs(%b : tensor<2x3xi32>) dimensions = [0]
      {broadcast}
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0], %pad : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %out : vector<2x3xi32>
  return
}

// CHECK-LABEL: func @transposed_init(
// CHECK: outs(%{{.*}} : memref<6xi32>)
// CHECK: memref.dealloc
// OUT-NEXT: ( ( 0, 0 ), ( -3, -4 ), ( 4, 4 ) )
func.func @transposed_init() {
  %i0 = arith.constant 0 : index
  %a = memref.alloc() : memref<2x3xi32>
  %a0 = arith.constant dense<[[-2, -3, 2], [-4, -4, 2]]> : vector<2x3xi32>
  vector.transfer_write %a0, %a[%i0, %i0] : vector<2x3xi32>, memref<2x3xi32>
  %b = memref.alloc() : memref<3x2xi32>
  %b0 = arith.constant dense<[[1, -2], [5, 5], [-3, 1]]> : vector<3x2xi32>
  vector.transfer_write %b0, %b[%i0, %i0] : vector<3x2xi32>, memref<3x2xi32>
  linalg.generic {iterator_types = ["parallel", "parallel"],
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>]}
      ins(%a : memref<2x3xi32>) outs(%b : memref<3x2xi32>) attrs = {transposed_init} {
  ^bb0(%x: i32, %old: i32):
    %j = linalg.index 1 : index
    %n = arith.index_cast %j : index to i32
    %s = arith.muli %x, %n : i32
    linalg.yield %s : i32
  }
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %b[%i0, %i0], %pad : memref<3x2xi32>, vector<3x2xi32>
  vector.print %out : vector<3x2xi32>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @named() : () -> ()
  call @broadcast() : () -> ()
  call @transposed_init() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %named = transform.structured.match attributes {named} in %root : (!op) -> !op
    transform.graft.structured.flatten_elementwise %named : (!op) -> !op

    %broadcast = transform.structured.match attributes {broadcast} in %root : (!op) -> !op
    transform.graft.structured.flatten_elementwise %broadcast : (!op) -> !op

    %transposed_init = transform.structured.match attributes {transposed_init} in %root : (!op)
        -> !op
    transform.graft.structured.flatten_elementwise %transposed_init : (!op) -> !op
    transform.yield
  }
}
