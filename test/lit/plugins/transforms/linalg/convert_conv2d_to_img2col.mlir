// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// Each image gets the filters.
// CHECK-LABEL: func @depthwise(
// CHECK: linalg.broadcast
// CHECK: linalg.batch_matvec
// OUT: ( ( ( ( 5, -15 ), ( -2, -6 ) ) ), ( ( ( 14, 15 ), ( 5, -39 ) ) ) )
func.func @depthwise() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[[-3, 5], [3, -4], [1, -4]], [[3, 5], [-3, -3], [-3, 3]]], [[[-4,
      2], [-2, -3], [-2, -3]], [[5, -4], [2, 5], [2, 2]]]]> : tensor<2x2x3x2xi32>
  %b = arith.constant dense<[[[1, 3], [-4, 3]], [[3, -4], [-4, 1]]]> : tensor<2x2x2xi32>
  %c = arith.constant dense<[[[[-1, 5], [-4, 3]]], [[[3, -3], [1, -3]]]]> : tensor<2x1x2x2xi32>
  %r = linalg.depthwise_conv_2d_nhwc_hwc {depthwise}
      ins(%a, %b : tensor<2x2x3x2xi32>, tensor<2x2x2xi32>) outs(%c : tensor<2x1x2x2xi32>)
      -> tensor<2x1x2x2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0, %i0, %i0], %pad
      : tensor<2x1x2x2xi32>, vector<2x1x2x2xi32>
  vector.print %out : vector<2x1x2x2xi32>
  return
}

// Each extent is static in some operand.
// CHECK-LABEL: func @hidden_extents(
// CHECK: to tensor<1x2x3x1xi32>
// CHECK: tensor.empty() : tensor<1x2x4xi32>
// OUT-NEXT: ( ( ( ( -35, -52 ), ( -10, 25 ) ) ) )
func.func @hidden_extents() {
  %i0 = arith.constant 0 : index
  %a0 = arith.constant dense<[[[[-3], [-3], [2]], [[-2], [5], [-4]], [[1], [2], [5]]]]>
      : tensor<1x3x3x1xi32>
  %a = tensor.cast %a0 : tensor<1x3x3x1xi32> to tensor<?x?x3x1xi32>
  %b = arith.constant dense<[[[[5, 5]], [[5, 1]]], [[[-1, 5]], [[-1, -4]]]]> : tensor<2x2x1x2xi32>
  %c0 = arith.constant dense<[[[[-2, -4], [-4, -3]]]]> : tensor<1x1x2x2xi32>
  %c = tensor.cast %c0 : tensor<1x1x2x2xi32> to tensor<1x1x2x?xi32>
  %r = linalg.conv_2d_nhwc_hwcf {hidden_extents}
      ins(%a, %b : tensor<?x?x3x1xi32>, tensor<2x2x1x2xi32>) outs(%c : tensor<1x1x2x?xi32>)
      -> tensor<1x1x2x?xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0, %i0, %i0], %pad
      : tensor<1x1x2x?xi32>, vector<1x1x2x2xi32>
  vector.print %out : vector<1x1x2x2xi32>
  return
}

// CHECK-LABEL: func @mixed(
// CHECK: into tensor<2x4xi32>
// CHECK: arith.extsi
// OUT-NEXT: ( ( ( ( 7, -9 ) ), ( ( 18, 13 ) ) ) )
func.func @mixed() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[[5, 2, 3], [-1, -2, 1]]]]> : tensor<1x1x2x3xi8>
  %b = arith.constant dense<[[[[3, -3], [3, 2]]], [[[1, 3], [-2, -3]]]]> : tensor<2x1x2x2xi32>
  %c = arith.constant dense<[[[[5, -2]], [[-1, 1]]]]> : tensor<1x2x1x2xi32>
  %r = linalg.conv_2d_nchw_fchw {mixed} ins(%a, %b : tensor<1x1x2x3xi8>, tensor<2x1x2x2xi32>)
      outs(%c : tensor<1x2x1x2xi32>) -> tensor<1x2x1x2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0, %i0, %i0], %pad
      : tensor<1x2x1x2xi32>, vector<1x2x1x2xi32>
  vector.print %out : vector<1x2x1x2xi32>
  return
}

// CHECK-LABEL: func @booleans(
// CHECK: arith.ori
// OUT-NEXT: ( ( ( ( 1 ), ( 1 ), ( 1 ) ) ) )
func.func @booleans() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[[true], [false], [true], [true]], [[true], [true], [false],
      [true]]]]> : tensor<1x2x4x1xi1>
  %b = arith.constant dense<[[[[true], [true]], [[false], [true]]]]> : tensor<1x2x2x1xi1>
  %c = arith.constant dense<[[[[false], [false], [true]]]]> : tensor<1x1x3x1xi1>
  %r = linalg.conv_2d_nhwc_fhwc {booleans} ins(%a, %b : tensor<1x2x4x1xi1>, tensor<1x2x2x1xi1>)
      outs(%c : tensor<1x1x3x1xi1>) -> tensor<1x1x3x1xi1>
  %pad = arith.constant 0 : i1
  %out = vector.transfer_read %r[%i0, %i0, %i0, %i0], %pad : tensor<1x1x3x1xi1>, vector<1x1x3x1xi1>
  vector.print %out : vector<1x1x3x1xi1>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @depthwise() : () -> ()
  call @hidden_extents() : () -> ()
  call @mixed() : () -> ()
  call @booleans() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %depthwise = transform.structured.match attributes {depthwise} in %root : (!op) -> !op
    transform.graft.structured.convert_conv2d_to_img2col %depthwise : (!op) -> (!op, !op)

    %hidden_extents = transform.structured.match attributes {hidden_extents} in %root : (!op) -> !op
    transform.graft.structured.convert_conv2d_to_img2col %hidden_extents : (!op) -> (!op, !op)

    %mixed = transform.structured.match attributes {mixed} in %root : (!op) -> !op
    transform.graft.structured.convert_conv2d_to_img2col %mixed : (!op) -> (!op, !op)

    %booleans = transform.structured.match attributes {booleans} in %root : (!op) -> !op
    transform.graft.structured.convert_conv2d_to_img2col %booleans : (!op) -> (!op, !op)
    transform.yield
  }
}
