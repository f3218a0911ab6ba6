// RUN: graft-opt %s --transform-interpreter | FileCheck %s

!g = memref<64xf32>
!s = memref<64xf32, 3>
!v = vector<4xf32>

// The third copy overwrites the first, so it waits for it.
// CHECK-LABEL: func @groups
// CHECK:      %[[A:.*]] = nvgpu.device_async_copy {{.*}} {bypassL1}
// CHECK-NEXT: %[[B:.*]] = nvgpu.device_async_copy
// CHECK-NEXT: %[[GROUP:.*]] = nvgpu.device_async_create_group %[[A]], %[[B]]
// CHECK-NEXT: nvgpu.device_async_wait %[[GROUP]]
// CHECK-NEXT: nvgpu.device_async_copy
func.func @groups(%g: !g, %s: !s) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %v = vector.load %g[%c0] : !g, !v
  %w = vector.load %g[%c4] : !g, !v
  vector.store %v, %s[%c0] : !s, !v
  vector.store %w, %s[%c4] : !s, !v
  vector.store %w, %s[%c0] : !s, !v
  return
}

// CHECK-LABEL: func @masked
// CHECK: arith.maxsi
// CHECK: %[[COUNT:.*]] = arith.minsi
// CHECK: nvgpu.device_async_copy {{.*}}, 4, %[[COUNT]]
func.func @masked(%g: !g, %s: !s, %i: index, %n: index) {
  %zero = arith.constant 0.0 : f32
  %mask = vector.create_mask %n : vector<4xi1>
  %v = vector.transfer_read %g[%i], %zero, %mask {in_bounds = [true]} : !g, !v
  vector.store %v, %s[%i] : !s, !v
  return
}

// CHECK-LABEL: func @left_alone
// CHECK-NOT: nvgpu
// CHECK: return
func.func @left_alone(%g: !g, %s: !s, %i: index, %x: f32, %t: tensor<64xf32>) {
  %c1 = arith.constant 1 : index
  %mask = vector.create_mask %i : vector<4xi1>
  %padded = vector.transfer_read %g[%i], %x, %mask {in_bounds = [true]} : !g, !v
  vector.store %padded, %s[%i] : !s, !v
  %stale = vector.load %g[%i] : !g, !v
  memref.store %x, %g[%i] : !g
  vector.store %stale, %s[%i] : !s, !v
  %misaligned = vector.load %g[%c1] : !g, !v
  vector.store %misaligned, %s[%i] : !s, !v
  %stack = memref.alloca() : !g
  %local = vector.load %stack[%i] : !g, !v
  vector.store %local, %s[%i] : !s, !v
  %value = vector.transfer_read %t[%i], %x {in_bounds = [true]} : tensor<64xf32>, !v
  vector.store %value, %s[%i] : !s, !v
  %whole = vector.load %g[%i] : !g, !v
  vector.mask %mask { vector.transfer_write %whole, %s[%i] {in_bounds = [true]} : !v, !s } : vector<4xi1>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %same = transform.graft.nvgpu.create_async_groups %f {bypass_l1} : (!op) -> !op
    transform.yield
  }
}
