// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: func @maximum(
// CHECK: arith.constant 0xFF800000
// CHECK: tensor.pad
// OUT: ( 3, 2 )
func.func @maximum() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[2.0, 3.0, 1.0], [-3.0, 2.0, -3.0]]> : tensor<2x3xf32>
  %b = arith.constant dense<[3.0, 2.0]> : tensor<2xf32>
  %r = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x3xf32>) outs(%b : tensor<2xf32>) attrs = {maximum} {
  ^bb0(%x: f32, %acc: f32):
    %c = arith.cmpf ogt, %x, %acc : f32
    %s = arith.select %c, %x, %acc : f32
    linalg.yield %s : f32
  } -> tensor<2xf32>
  %pad = arith.constant 0.0 : f32
  %out = vector.transfer_read %r[%i0], %pad : tensor<2xf32>, vector<2xf32>
  vector.print %out : vector<2xf32>
  return
}

// CHECK-LABEL: func @minimum(
// CHECK: arith.constant 2147483647
// CHECK: tensor.pad
// OUT-NEXT: ( -1, 2 )
func.func @minimum() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[5, 2, -1], [2, 2, 2]]> : tensor<2x3xi32>
  %b = arith.constant dense<[3, 5]> : tensor<2xi32>
  %r = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x3xi32>) outs(%b : tensor<2xi32>) attrs = {minimum} {
  ^bb0(%x: i32, %acc: i32):
    %c = arith.cmpi sle, %x, %acc : i32
    %s = arith.select %c, %x, %acc : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0], %pad : tensor<2xi32>, vector<2xi32>
  vector.print %out : vector<2xi32>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @maximum() : () -> ()
  call @minimum() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %maximum = transform.structured.match attributes {maximum} in %root : (!op) -> !op
    transform.graft.structured.pad %maximum pad_to_multiple_of [8]
        {padding_dimensions = [1], copy_back_op = "none"} : (!op) -> (!op, !op, !op)

    %minimum = transform.structured.match attributes {minimum} in %root : (!op) -> !op
    transform.graft.structured.pad %minimum pad_to_multiple_of [8]
        {padding_dimensions = [1], copy_back_op = "none"} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
