// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: func @dynamic_filter(
// CHECK: tensor.empty(%{{.*}}) : tensor<2x2x1x?xi32>
// CHECK: linalg.conv_2d_nhwc_hwcf
// OUT: ( ( ( ( 36, 36 ), ( 23, 19 ) ) ) )
func.func @dynamic_filter() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[[5], [2], [3]], [[1], [-4], [-3]]]]> : tensor<1x2x3x1xi8>
  %b0 = arith.constant dense<[[[[5], [-4]], [[-2], [-4]]], [[[3], [5]], [[3], [-3]]]]>
      : tensor<2x2x2x1xi32>
  %b = tensor.cast %b0 : tensor<2x2x2x1xi32> to tensor<?x2x2x1xi32>
  %c0 = arith.constant dense<[[[[5, -4], [5, 1]]]]> : tensor<1x1x2x2xi32>
  %c = tensor.cast %c0 : tensor<1x1x2x2xi32> to tensor<1x1x2x?xi32>
  %r = linalg.conv_2d_nhwc_fhwc {dynamic_filter}
      ins(%a, %b : tensor<1x2x3x1xi8>, tensor<?x2x2x1xi32>) outs(%c : tensor<1x1x2x?xi32>)
      -> tensor<1x1x2x?xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0, %i0, %i0], %pad
      : tensor<1x1x2x?xi32>, vector<1x1x2x2xi32>
  vector.print %out : vector<1x1x2x2xi32>
  return
}

// CHECK-LABEL: func @unsigned(
// CHECK: permutation = [0, 2, 1]
// CHECK: linalg.batch_matmul
// CHECK-SAME: (d0, d2, d3)
// CHECK-SAME: cast_unsigned
// OUT-NEXT: ( ( ( 128530, 128521 ), ( 65543, 65532 ) ) )
func.func @unsigned() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[-3, 1, -1], [5, 5, -1]]]> : tensor<1x2x3xi8>
  %b = arith.constant dense<[[[-2, -2], [3, 1], [-4, -4]]]> : tensor<1x3x2xi8>
  %c = arith.constant dense<[[[5, -2], [-2, -3]]]> : tensor<1x2x2xi32>
  %r = linalg.batch_matmul {unsigned, cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %b : tensor<1x2x3xi8>, tensor<1x3x2xi8>) outs(%c : tensor<1x2x2xi32>)
      -> tensor<1x2x2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0, %i0], %pad : tensor<1x2x2xi32>, vector<1x2x2xi32>
  vector.print %out : vector<1x2x2xi32>
  return
}

// CHECK-LABEL: func @buffers(
// CHECK: linalg.transpose
// CHECK-NEXT: linalg.matmul {{.*}} -> (d2, d0)>
// CHECK-NEXT: memref.dealloc
// OUT-NEXT: ( ( 11, -30 ), ( 0, 20 ) )
func.func @buffers() {
  %i0 = arith.constant 0 : index
  %a = memref.alloc() : memref<2x3xi32>
  %a0 = arith.constant dense<[[5, 3, 1], [-2, -1, -1]]> : vector<2x3xi32>
  vector.transfer_write %a0, %a[%i0, %i0] : vector<2x3xi32>, memref<2x3xi32>
  %b = memref.alloc() : memref<3x2xi32>
  %b0 = arith.constant dense<[[1, -4], [1, -4], [2, -3]]> : vector<3x2xi32>
  vector.transfer_write %b0, %b[%i0, %i0] : vector<3x2xi32>, memref<3x2xi32>
  %c = memref.alloc() : memref<2x2xi32>
  %c0 = arith.constant dense<[[1, 5], [5, 5]]> : vector<2x2xi32>
  vector.transfer_write %c0, %c[%i0, %i0] : vector<2x2xi32>, memref<2x2xi32>
  linalg.matmul {buffers} ins(%a, %b : memref<2x3xi32>, memref<3x2xi32>) outs(%c : memref<2x2xi32>)
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %c[%i0, %i0], %pad : memref<2x2xi32>, vector<2x2xi32>
  vector.print %out : vector<2x2xi32>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @dynamic_filter() : () -> ()
  call @unsigned() : () -> ()
  call @buffers() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %dynamic_filter = transform.structured.match attributes {dynamic_filter} in %root : (!op) -> !op
    transform.graft.structured.transpose_conv2d %dynamic_filter : (!op) -> !op

    %unsigned = transform.structured.match attributes {unsigned} in %root : (!op) -> !op
    transform.graft.structured.transpose_matmul %unsigned <rhs> : (!op) -> !op

    %buffers = transform.structured.match attributes {buffers} in %root : (!op) -> !op
    transform.graft.structured.transpose_matmul %buffers : (!op) -> !op
    transform.yield
  }
}
