// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt %t --transform-preload-library=transform-library-paths=%S/Inputs/lower-layouts.mlir \
// RUN:   --transform-interpreter | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// The input has a row and columns that no window reads.
// CHECK-LABEL: func @large_input(
// CHECK: to tensor<1x3x4x1xf32>
// CHECK: linalg.winograd_input_transform fmr(F_2_3)
// CHECK: linalg.batch_matmul
// OUT: ( ( ( ( 16 ), ( 21 ) ) ) )
func.func @large_input() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[[-3.0], [-4.0], [-3.0], [1.0], [2.0], [-2.0]], [[3.0], [5.0],
      [5.0], [-4.0], [2.0], [2.0]], [[-1.0], [2.0], [-2.0], [-3.0], [2.0], [2.0]], [[-1.0],
      [-1.0], [-1.0], [1.0], [5.0], [-2.0]]]]> : tensor<1x4x6x1xf32>
  %b = arith.constant dense<[[[[-2.0], [-1.0], [5.0]], [[2.0], [3.0], [1.0]], [[-3.0], [1.0],
      [3.0]]]]> : tensor<1x3x3x1xf32>
  %c = arith.constant dense<[[[[-4.0], [1.0]]]]> : tensor<1x1x2x1xf32>
  %r = linalg.conv_2d_nhwc_fhwc {large_input}
      ins(%a, %b : tensor<1x4x6x1xf32>, tensor<1x3x3x1xf32>) outs(%c : tensor<1x1x2x1xf32>)
      -> tensor<1x1x2x1xf32>
  %pad = arith.constant 0.0 : f32
  %out = vector.transfer_read %r[%i0, %i0, %i0, %i0], %pad
      : tensor<1x1x2x1xf32>, vector<1x1x2x1xf32>
  %near = math.roundeven %out : vector<1x1x2x1xf32>
  %whole = arith.fptosi %near : vector<1x1x2x1xf32> to vector<1x1x2x1xi32>
  vector.print %whole : vector<1x1x2x1xi32>
  return
}

// CHECK-LABEL: func @param(
// CHECK: linalg.winograd_filter_transform fmr(F_4_3)
// OUT-NEXT: ( ( ( ( 4 ), ( 6 ), ( 8 ), ( 24 ), ( -10 ) ) ) )
func.func @param() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[[3.0], [-3.0], [-1.0], [-3.0], [-1.0], [5.0], [3.0]]]]>
      : tensor<1x1x7x1xf32>
  %b0 = arith.constant dense<[[[[-2.0], [-3.0], [2.0]]]]> : tensor<1x1x3x1xf32>
  %b = tensor.cast %b0 : tensor<1x1x3x1xf32> to tensor<?x1x3x1xf32>
  %c = arith.constant dense<[[[[3.0], [3.0], [-1.0], [5.0], [-3.0]]]]> : tensor<1x1x5x1xf32>
  %r = linalg.conv_2d_nhwc_fhwc {param} ins(%a, %b : tensor<1x1x7x1xf32>, tensor<?x1x3x1xf32>)
      outs(%c : tensor<1x1x5x1xf32>) -> tensor<1x1x5x1xf32>
  %pad = arith.constant 0.0 : f32
  %out = vector.transfer_read %r[%i0, %i0, %i0, %i0], %pad
      : tensor<1x1x5x1xf32>, vector<1x1x5x1xf32>
  %near = math.roundeven %out : vector<1x1x5x1xf32>
  %whole = arith.fptosi %near : vector<1x1x5x1xf32> to vector<1x1x5x1xi32>
  vector.print %whole : vector<1x1x5x1xi32>
  return
}

// Here the OUT line is twice the product of the matrix G of F(2, 3) with each channel.
// CHECK-LABEL: func @dynamic_channels(
// CHECK: %[[CHANNELS:.*]] = tensor.dim
// CHECK: scf.for {{.*}} to %[[CHANNELS]]
// OUT-NEXT: ( ( ( ( -4 ), ( -10 ) ) ), ( ( ( 6 ), ( 10 ) ) ), ( ( ( 0 ), ( 2 ) ) ), ( ( ( 2 ), ( 2 ) ) ) )
func.func @dynamic_channels() {
  %i0 = arith.constant 0 : index
  %a0 = arith.constant dense<[[[[2.0, 5.0]], [[-3.0, -4.0]], [[1.0, 1.0]]]]> : tensor<1x3x1x2xf32>
  %a = tensor.cast %a0 : tensor<1x3x1x2xf32> to tensor<1x3x1x?xf32>
  %b0 = arith.constant dense<[[[[2.0], [2.0]]], [[[-2.0], [-3.0]]], [[[2.0], [2.0]]], [[[-2.0],
      [-2.0]]]]> : tensor<4x1x2x1xf32>
  %b = tensor.cast %b0 : tensor<4x1x2x1xf32> to tensor<4x1x?x1xf32>
  %u = linalg.winograd_filter_transform {dynamic_channels} fmr(F_2_3) ins(%a : tensor<1x3x1x?xf32>)
      outs(%b : tensor<4x1x?x1xf32>) -> tensor<4x1x?x1xf32>
  %r = linalg.add ins(%u, %u : tensor<4x1x?x1xf32>, tensor<4x1x?x1xf32>)
      outs(%b : tensor<4x1x?x1xf32>) -> tensor<4x1x?x1xf32>
  %pad = arith.constant 0.0 : f32
  %out = vector.transfer_read %r[%i0, %i0, %i0, %i0], %pad
      : tensor<4x1x?x1xf32>, vector<4x1x2x1xf32>
  %near = math.roundeven %out : vector<4x1x2x1xf32>
  %whole = arith.fptosi %near : vector<4x1x2x1xf32> to vector<4x1x2x1xi32>
  vector.print %whole : vector<4x1x2x1xi32>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @large_input() : () -> ()
  call @param() : () -> ()
  call @dynamic_channels() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %large_input = transform.structured.match attributes {large_input} in %root : (!op) -> !op
    transform.graft.structured.winograd_conv2d %large_input {fmr = 0 : i32} : (!op) -> !op

    %param = transform.structured.match attributes {param} in %root : (!op) -> !op
    %fmr = transform.param.constant 1 : i64 -> !transform.param<i64>
    transform.graft.structured.winograd_conv2d %param params(fmr = %fmr : !transform.param<i64>)
        : (!op) -> !op

    %dynamic_channels = transform.structured.match attributes {dynamic_channels} in %root : (!op)
        -> !op
    transform.graft.structured.decompose_winograd_op %dynamic_channels : (!op) -> !op
    transform.yield
  }
}
