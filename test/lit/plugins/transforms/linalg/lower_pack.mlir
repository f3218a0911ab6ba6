// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// The destination hides an extent that the source shows.
// CHECK-LABEL: func @hidden_extent(
// CHECK: tensor.pad
// CHECK: tensor.expand_shape
// CHECK: linalg.transpose
// OUT: ( ( ( -3, 5 ), ( -1, -2 ) ), ( ( 2, 9 ), ( 1, 9 ) ) )
func.func @hidden_extent() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[-3, -1], [5, -2], [2, 1]]> : tensor<3x2xi32>
  %b0 = arith.constant dense<[[[5, 2], [-1, 3]], [[3, 2], [-1, 3]]]> : tensor<2x2x2xi32>
  %b = tensor.cast %b0 : tensor<2x2x2xi32> to tensor<2x?x2xi32>
  %nine = arith.constant 9 : i32
  %r = linalg.pack %a padding_value(%nine : i32) inner_dims_pos = [0] inner_tiles = [2] into %b
      {hidden_extent} : tensor<3x2xi32> -> tensor<2x?x2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0, %i0], %pad : tensor<2x?x2xi32>, vector<2x2x2xi32>
  vector.print %out : vector<2x2x2xi32>
  return
}

// CHECK-LABEL: func @one_tile(
// CHECK: tensor.pad
// CHECK: tensor.insert_slice
// OUT-NEXT: ( ( -4, 3 ) )
func.func @one_tile() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[-4, 3]> : tensor<2xi32>
  %b = arith.constant dense<[[2, 5]]> : tensor<1x2xi32>
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [2] into %b {one_tile} : tensor<2xi32>
      -> tensor<1x2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0], %pad : tensor<1x2xi32>, vector<1x2xi32>
  vector.print %out : vector<1x2xi32>
  return
}

// CHECK-LABEL: func @complex(
// CHECK: complex.constant
// CHECK: tensor.pad
func.func @complex() {
  %a = tensor.empty() : tensor<4xcomplex<f32>>
  %b = tensor.empty() : tensor<2x2xcomplex<f32>>
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [2] into %b {complex}
      : tensor<4xcomplex<f32>> -> tensor<2x2xcomplex<f32>>
  return
}

// CHECK-LABEL: func @whole_tile(
// CHECK-NOT: linalg.transpose
// CHECK: tensor.extract_slice
// OUT-NEXT: ( -2, -3, 5 )
func.func @whole_tile() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[-2, -3, 5, 5]]> : tensor<1x4xi32>
  %b = arith.constant dense<[-4, -2, 2]> : tensor<3xi32>
  %r = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %b {whole_tile}
      : tensor<1x4xi32> -> tensor<3xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0], %pad : tensor<3xi32>, vector<3xi32>
  vector.print %out : vector<3xi32>
  return
}

// The tile spans only the first dimension, so no one slice will do.
// CHECK-LABEL: func @leading_tile(
// CHECK: linalg.transpose
// CHECK: tensor.collapse_shape
// CHECK: tensor.extract_slice
// OUT-NEXT: ( ( -3 ), ( -2 ), ( -2 ) )
func.func @leading_tile() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[-3, -2, -2, 5]]]> : tensor<1x1x4xi32>
  %b = arith.constant dense<[[5], [2], [-3]]> : tensor<3x1xi32>
  %r = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %b {leading_tile}
      : tensor<1x1x4xi32> -> tensor<3x1xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0], %pad : tensor<3x1xi32>, vector<3x1xi32>
  vector.print %out : vector<3x1xi32>
  return
}

// CHECK-LABEL: func @no_elements(
// CHECK-NOT: linalg
func.func @no_elements() {
  %a = tensor.empty() : tensor<0x2xi32>
  %b = tensor.empty() : tensor<0xi32>
  %r = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [2] into %b {no_elements}
      : tensor<0x2xi32> -> tensor<0xi32>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @hidden_extent() : () -> ()
  call @one_tile() : () -> ()
  call @whole_tile() : () -> ()
  call @leading_tile() : () -> ()
  return
}

!pack = !transform.op<"linalg.pack">
!unpack = !transform.op<"linalg.unpack">
!pad = !transform.op<"tensor.pad">
!expand = !transform.op<"tensor.expand_shape">
!transpose = !transform.op<"linalg.transpose">
!empty = !transform.op<"tensor.empty">
!collapse = !transform.op<"tensor.collapse_shape">
!slice = !transform.op<"tensor.extract_slice">
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %hidden_extent = transform.structured.match attributes {hidden_extent} in %root : (!op) -> !pack
    transform.graft.structured.lower_pack %hidden_extent : (!pack) -> (!pad, !expand, !transpose)

    %one_tile = transform.structured.match attributes {one_tile} in %root : (!op) -> !pack
    transform.graft.structured.lower_pack %one_tile : (!pack) -> (!pad, !expand, !transpose)

    %complex = transform.structured.match attributes {complex} in %root : (!op) -> !pack
    transform.graft.structured.lower_pack %complex : (!pack) -> (!pad, !expand, !transpose)

    %whole_tile = transform.structured.match attributes {whole_tile} in %root : (!op) -> !unpack
    transform.graft.structured.lower_unpack %whole_tile : (!unpack)
        -> (!empty, !transpose, !collapse, !slice)

    %leading_tile = transform.structured.match attributes {leading_tile} in %root : (!op) -> !unpack
    transform.graft.structured.lower_unpack %leading_tile : (!unpack)
        -> (!empty, !transpose, !collapse, !slice)

    %no_elements = transform.structured.match attributes {no_elements} in %root : (!op) -> !unpack
    transform.graft.structured.lower_unpack %no_elements : (!unpack)
        -> (!empty, !transpose, !collapse, !slice)
    transform.yield
  }
}
