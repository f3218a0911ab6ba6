// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt --symbol-dce %t | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: @dynamic_rows(
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: ins(%{{.*}} : tensor<1x4xi32>)
// OUT: ( 3, 20 )
func.func @dynamic_rows(%a: tensor<?x4xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<?x4xi32>) outs(%b : tensor<?xi32>) attrs = {dynamic_rows} {
  ^bb0(%x: i32, %acc: i32):
    %i0 = linalg.index 0 : index
    %n0 = arith.index_cast %i0 : index to i32
    %w0 = arith.muli %x, %n0 : i32
    %s = arith.addi %acc, %w0 : i32
    linalg.yield %s : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CHECK-LABEL: @static(
// CHECK-NEXT: linalg.copy
// CHECK-NEXT: return
// OUT-NEXT: ( 2, 7, 5, 3, 1, 6, 4, 2 )
func.func @static(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = linalg.copy {static} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @no_iterations(
// CHECK-NEXT: linalg.copy
// CHECK-NEXT: return
func.func private @no_iterations(%a: tensor<?x0xi32>, %b: tensor<?x0xi32>) -> tensor<?x0xi32> {
  %r = linalg.copy {no_iterations} ins(%a : tensor<?x0xi32>)
      outs(%b : tensor<?x0xi32>) -> tensor<?x0xi32>
  return %r : tensor<?x0xi32>
}

// CHECK-LABEL: func @main(
func.func @main() {
  %c0 = arith.constant 0 : index

  %v2x4 = arith.constant dense<[[7, 5, 3, 1], [6, 4, 2, 7]]> : tensor<2x4xi32>
  %v2x4_nx4 = tensor.cast %v2x4 : tensor<2x4xi32> to tensor<?x4xi32>
  %v2 = arith.constant dense<[3, 1]> : tensor<2xi32>
  %v2_n = tensor.cast %v2 : tensor<2xi32> to tensor<?xi32>
  %dynamic_rows = call @dynamic_rows(%v2x4_nx4, %v2_n)
    : (tensor<?x4xi32>, tensor<?xi32>) -> tensor<?xi32>
  %zero_i32 = arith.constant 0 : i32
  %dynamic_rows_out = vector.transfer_read %dynamic_rows[%c0], %zero_i32
    : tensor<?xi32>, vector<2xi32>
  vector.print %dynamic_rows_out : vector<2xi32>

  %v8 = arith.constant dense<[2, 7, 5, 3, 1, 6, 4, 2]> : tensor<8xi32>
  %static = call @static(%v8, %v8) : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
  %static_out = vector.transfer_read %static[%c0], %zero_i32 : tensor<8xi32>, vector<8xi32>
  vector.print %static_out : vector<8xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %dynamic_rows = transform.structured.match attributes {dynamic_rows} in %root : (!op) -> !op
    %r0 = transform.graft.structured.scalarize %dynamic_rows : (!op) -> !op

    %static = transform.structured.match attributes {static} in %root : (!op) -> !op
    %r1 = transform.graft.structured.scalarize %static : (!op) -> !op

    %no_iterations = transform.structured.match attributes {no_iterations} in %root : (!op) -> !op
    %r2 = transform.graft.structured.scalarize %no_iterations : (!op) -> !op
    transform.yield
  }
}
