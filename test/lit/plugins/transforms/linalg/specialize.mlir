// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: func @unsigned(
// CHECK: linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
// OUT: ( ( 1522, 64770 ), ( 2541, 66291 ) )
func.func @unsigned() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[-3, 1], [-1, 5]]> : tensor<2x2xi8>
  %b = arith.constant dense<[[5, -1], [-2, -2]]> : tensor<2x2xi8>
  %c = arith.constant dense<[[3, 1], [-4, -4]]> : tensor<2x2xi32>
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
          affine_map<(m, n, k) -> (m, n)>]}
      ins(%a, %b : tensor<2x2xi8>, tensor<2x2xi8>) outs(%c : tensor<2x2xi32>) attrs = {unsigned} {
  ^bb0(%x: i8, %y: i8, %acc: i32):
    %u = arith.extui %x : i8 to i32
    %v = arith.extui %y : i8 to i32
    %p = arith.muli %u, %v : i32
    %s = arith.addi %p, %acc : i32
    linalg.yield %s : i32
  } -> tensor<2x2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0], %pad : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %out : vector<2x2xi32>
  return
}

// CHECK-LABEL: func @transposed(
// CHECK: linalg.matmul indexing_maps
// CHECK-SAME: -> (d1, d2)
// OUT-NEXT: ( ( 5, -5 ), ( -13, 0 ) )
func.func @transposed() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[-2, 1], [2, -1]]> : tensor<2x2xi32>
  %b = arith.constant dense<[[-3, 3], [3, 3]]> : tensor<2x2xi32>
  %c = arith.constant dense<[[-4, -2], [-4, -3]]> : tensor<2x2xi32>
  %r = linalg.generic {iterator_types = ["reduction", "parallel", "parallel"],
      indexing_maps = [affine_map<(k, n, m) -> (m, k)>, affine_map<(k, n, m) -> (n, k)>,
          affine_map<(k, n, m) -> (m, n)>]}
      ins(%a, %b : tensor<2x2xi32>, tensor<2x2xi32>) outs(%c : tensor<2x2xi32>) attrs =
          {transposed} {
  ^bb0(%u: i32, %v: i32, %acc: i32):
    %p = arith.muli %u, %v : i32
    %s = arith.addi %p, %acc : i32
    linalg.yield %s : i32
  } -> tensor<2x2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0], %pad : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %out : vector<2x2xi32>
  return
}

// CHECK-LABEL: func @swapped(
// CHECK: linalg.sub
// OUT-NEXT: ( -1, -7, 2 )
func.func @swapped() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[-2.0, 3.0, 1.0]> : tensor<3xf32>
  %b = arith.constant dense<[-3.0, -4.0, 3.0]> : tensor<3xf32>
  %r = linalg.generic {iterator_types = ["parallel"],
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%a, %b : tensor<3xf32>, tensor<3xf32>) outs(%a : tensor<3xf32>) attrs = {swapped} {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %s = arith.subf %y, %x fastmath<fast> : f32
    linalg.yield %s : f32
  } -> tensor<3xf32>
  %pad = arith.constant 0.0 : f32
  %out = vector.transfer_read %r[%i0], %pad : tensor<3xf32>, vector<3xf32>
  vector.print %out : vector<3xf32>
  return
}

// CHECK-LABEL: func @named(
// CHECK: linalg.add {named}
func.func @named() {
  %a = arith.constant dense<[-1, -4]> : tensor<2xi32>
  %b = arith.constant dense<[5, -2]> : tensor<2xi32>
  %c = arith.constant dense<[2, -4]> : tensor<2xi32>
  %r = linalg.add {named} ins(%a, %b : tensor<2xi32>, tensor<2xi32>) outs(%c : tensor<2xi32>)
      -> tensor<2xi32>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @unsigned() : () -> ()
  call @transposed() : () -> ()
  call @swapped() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %unsigned = transform.structured.match attributes {unsigned} in %root : (!op) -> !op
    transform.graft.structured.specialize %unsigned : (!op) -> !op

    %transposed = transform.structured.match attributes {transposed} in %root : (!op) -> !op
    transform.graft.structured.specialize %transposed : (!op) -> !op

    %swapped = transform.structured.match attributes {swapped} in %root : (!op) -> !op
    transform.graft.structured.specialize %swapped : (!op) -> !op

    %named = transform.structured.match attributes {named} in %root : (!op) -> !op
    transform.graft.structured.specialize %named : (!op) -> !op
    transform.yield
  }
}
