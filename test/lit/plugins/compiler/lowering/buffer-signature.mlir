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
