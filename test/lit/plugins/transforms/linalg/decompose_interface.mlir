// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are NumPy's.

// CHECK-LABEL: func @mixed_shapes(
// CHECK: math.exp
// CHECK: arith.divf
// OUT: ( ( 0.0474{{[0-9e-]*}}, 0.9525{{[0-9e-]*}} ), ( 0.9933{{[0-9e-]*}}, 0.0066{{[0-9e-]*}} ) )
func.func @mixed_shapes() {
  %i0 = arith.constant 0 : index
  %a0 = arith.constant dense<[[-4.0, -1.0], [1.0, -4.0]]> : tensor<2x2xf32>
  %a = tensor.cast %a0 : tensor<2x2xf32> to tensor<?x2xf32>
  %b0 = arith.constant dense<[[5.0, 3.0], [-1.0, 3.0]]> : tensor<2x2xf32>
  %b = tensor.cast %b0 : tensor<2x2xf32> to tensor<2x?xf32>
  %r = linalg.softmax {mixed_shapes} dimension(1) ins(%a : tensor<?x2xf32>)
      outs(%b : tensor<2x?xf32>) -> tensor<2x?xf32>
  %pad = arith.constant 0.0 : f32
  %out = vector.transfer_read %r[%i0, %i0], %pad : tensor<2x?xf32>, vector<2x2xf32>
  vector.print %out : vector<2x2xf32>
  return
}

// CHECK-LABEL: func @in_place(
// CHECK: memref.alloc() : memref<2xf32>
// CHECK: math.exp
// CHECK: arith.divf
// CHECK: memref.dealloc
// OUT-NEXT: ( ( 0.7310{{[0-9e-]*}}, 0.2689{{[0-9e-]*}} ), ( 0.2689{{[0-9e-]*}}, 0.7310{{[0-9e-]*}} ) )
func.func @in_place() {
  %i0 = arith.constant 0 : index
  %a = memref.alloc() : memref<2x2xf32>
  %a0 = arith.constant dense<[[-3.0, -4.0], [-4.0, -3.0]]> : vector<2x2xf32>
  vector.transfer_write %a0, %a[%i0, %i0] : vector<2x2xf32>, memref<2x2xf32>
  linalg.softmax {in_place} dimension(1) ins(%a : memref<2x2xf32>) outs(%a : memref<2x2xf32>)
  %pad = arith.constant 0.0 : f32
  %out = vector.transfer_read %a[%i0, %i0], %pad : memref<2x2xf32>, vector<2x2xf32>
  vector.print %out : vector<2x2xf32>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @mixed_shapes() : () -> ()
  call @in_place() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %mixed_shapes = transform.structured.match attributes {mixed_shapes} in %root : (!op) -> !op
    transform.graft.structured.decompose_interface %mixed_shapes : (!op) -> !op

    %in_place = transform.structured.match attributes {in_place} in %root : (!op) -> !op
    transform.graft.structured.decompose_interface %in_place : (!op) -> !op
    transform.yield
  }
}
