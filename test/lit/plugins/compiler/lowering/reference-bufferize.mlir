// RUN: graft-opt %s --graft-reference-bufferize | FileCheck %s

// The first write needs a copy, since %t is read later. The second is its last use.
// CHECK-LABEL: @copies_only_what_lives_on
// CHECK:      %[[T:.*]] = memref.alloc
// CHECK:      %[[COPY:.*]] = memref.alloc
// CHECK-NEXT: memref.copy %[[T]], %[[COPY]]
// CHECK-NEXT: memref.store %{{.*}}, %[[COPY]]
// CHECK-NEXT: memref.store %{{.*}}, %[[T]]
// CHECK-NEXT: memref.load %[[COPY]]
// CHECK-NEXT: memref.dealloc %[[COPY]]
// CHECK-NEXT: return %[[T]]
func.func @copies_only_what_lives_on(%x: f32, %i: index, %j: index) -> (tensor<4xf32>, f32) {
  %t = tensor.splat %x : tensor<4xf32>
  %first = tensor.insert %x into %t[%i] : tensor<4xf32>
  %second = tensor.insert %x into %t[%j] : tensor<4xf32>
  %y = tensor.extract %first[%j] : tensor<4xf32>
  return %second, %y : tensor<4xf32>, f32
}

// CHECK-LABEL: @a_branch_frees_what_it_drops
// CHECK:      %[[T:.*]] = memref.alloc
// CHECK:      scf.if
// CHECK-NEXT:   scf.yield %[[T]]
// CHECK-NEXT: else
// CHECK-NEXT:   memref.dealloc %[[T]]
// CHECK:        memref.copy %arg2
func.func @a_branch_frees_what_it_drops(%c: i1, %x: f32, %lent: tensor<4xf32>) -> tensor<4xf32> {
  %t = tensor.splat %x : tensor<4xf32>
  %r = arith.select %c, %t, %lent : tensor<4xf32>
  return %r : tensor<4xf32>
}
