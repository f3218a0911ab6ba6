// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: func @integers(
// CHECK: scf.for
// CHECK: arith.subi
// CHECK: linalg.reduce
// OUT: ( 8, -1 )
func.func @integers() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[-2, -2, 3, -4, -1], [5, 2, -4, -3, -3]]> : tensor<2x5xi32>
  %b = arith.constant dense<[2, -4]> : tensor<2xi32>
  %r = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x5xi32>) outs(%b : tensor<2xi32>) attrs = {integers} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.subi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0], %pad : tensor<2xi32>, vector<2xi32>
  vector.print %out : vector<2xi32>
  return
}

// CHECK-LABEL: func @floats(
// CHECK: scf.forall
// CHECK: arith.negf
// CHECK: linalg.reduce
// OUT-NEXT: ( -10, -10 )
func.func @floats() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[5.0, 5.0, -1.0, 2.0], [-4.0, 2.0, 3.0, 5.0]]> : tensor<2x4xf32>
  %b = arith.constant dense<[1.0, -4.0]> : tensor<2xf32>
  %r = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x4xf32>) outs(%b : tensor<2xf32>) attrs = {floats} {
  ^bb0(%x: f32, %acc: f32):
    %s = arith.subf %acc, %x : f32
    linalg.yield %s : f32
  } -> tensor<2xf32>
  %pad = arith.constant 0.0 : f32
  %out = vector.transfer_read %r[%i0], %pad : tensor<2xf32>, vector<2xf32>
  vector.print %out : vector<2xf32>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @integers() : () -> ()
  call @floats() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %integers = transform.structured.match attributes {integers} in %root : (!op) -> !op
    transform.graft.structured.tile_reduction_using_for %integers by tile_sizes = [0, 2] : (!op)
        -> (!op, !op, !op, !op)

    %floats = transform.structured.match attributes {floats} in %root : (!op) -> !op
    transform.graft.structured.tile_reduction_using_forall %floats by num_threads = [0, 2] : (!op)
        -> (!op, !op, !op, !op)
    transform.yield
  }
}
