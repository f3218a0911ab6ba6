// RUN: graft-opt %s --split-input-file --graft-buffer-signature --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @f(%arg0: memref<?x4xf32> {graft.readonly}, %arg1: i32,
// CHECK-SAME: %arg2: memref<?x4xf32> {graft.result}, %arg3: memref<i32> {graft.result}) {
// CHECK-NEXT: %[[A:.+]] = bufferization.to_tensor %arg0 restrict :
// CHECK-NEXT: bufferization.materialize_in_destination %[[A]] in restrict writable %arg2
// CHECK-NEXT: memref.store %arg1, %arg3[]
// CHECK-NEXT: return
func.func @f(%a: tensor<?x4xf32>, %n: i32) -> (tensor<?x4xf32>, i32) {
  return %a, %n : tensor<?x4xf32>, i32
}

// -----

// expected-error @below {{cannot pass 'tensor<*xf32>' as a buffer}}
func.func @f(%a: tensor<*xf32>) {
  return
}

// -----

// CHECK-LABEL: func.func @f(%arg0: memref<4xf32>, %arg1: memref<4xf32> {graft.result}) {
// CHECK-NEXT: memref.copy %arg0, %arg1
func.func @f(%a: memref<4xf32>) -> memref<4xf32> {
  return %a : memref<4xf32>
}

// -----

// expected-error @below {{cannot return 'vector<4xf32>' in a buffer}}
func.func @f(%a: vector<4xf32>) -> vector<4xf32> {
  return %a : vector<4xf32>
}

// -----

// CHECK-LABEL: func.func @recursive(%arg0: memref<i32> {graft.result}) {
// CHECK-NEXT: call @recursive_0() : () -> i32
// CHECK: func.func private @recursive_0() -> i32 {
// CHECK-NEXT: call @recursive_0() : () -> i32
func.func @recursive() -> i32 {
  %r = func.call @recursive() : () -> i32
  return %r : i32
}

// -----

// CHECK-LABEL: func.func @only_buffers(
// CHECK-NOT: materialize_in_destination
func.func @only_buffers(%x: f32, %out: memref<f32>) {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %given = tensor.from_elements %x : tensor<f32>
  %placed = bufferization.materialize_in_destination %given in %zero
    : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %y = tensor.extract %placed[] : tensor<f32>
  memref.store %y, %out[] : memref<f32>
  return
}

// -----

// CHECK-LABEL: func.func @wrapped(
// CHECK: %[[HALF:.*]] = tensor.extract_slice
// CHECK-NEXT: bufferization.alloc_tensor() copy(%[[HALF]])
// CHECK-NEXT: materialize_in_destination {{.*}} in %[[HALF]]
func.func @wrapped(%a: tensor<2xf32>, %b: tensor<2xf32>, %out: memref<4xf32>) {
  %whole = bufferization.to_tensor %out restrict writable : memref<4xf32> to tensor<4xf32>
  %half = tensor.extract_slice %whole[0] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %old = bufferization.materialize_in_destination %half in %a
    : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %new = bufferization.materialize_in_destination %b in %half
    : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}
