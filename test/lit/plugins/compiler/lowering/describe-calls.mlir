// RUN: graft-opt %s --pass-pipeline='builtin.module(graft-buffer-signature,graft-check-extents{late},graft-add-extent-functions)' | FileCheck %s

// A step that is used twice is written once.
// CHECK-LABEL: func.func @steps(
// CHECK-SAME: graft.shape = {{\[}}["arg0_dim0 + arg1", "$0 * $0"], ["arg1"]]
func.func @steps(%a: tensor<?xf32>, %n: index) -> tensor<?x2x?xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %a, %c0 : tensor<?xf32>
  %sum = arith.addi %size, %n : index
  %square = arith.muli %sum, %sum : index
  %empty = tensor.empty(%square, %n) : tensor<?x2x?xf32>
  return %empty : tensor<?x2x?xf32>
}

// CHECK-LABEL: func.func @reads(%arg0: memref<4xf32> {graft.unwritten}, %arg1: memref<4xf32>, %arg2: memref<4xf32>)
func.func @reads(%read: memref<4xf32>, %written: memref<4xf32>, %passed: memref<4xf32>) {
  %from = memref.subview %read[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
  %to = memref.subview %written[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
  memref.copy %from, %to : memref<2xf32, strided<[1]>> to memref<2xf32, strided<[1]>>
  call @unknown(%passed) : (memref<4xf32>) -> ()
  return
}
func.func private @unknown(memref<4xf32>)

// CHECK-LABEL: func.func @data(
// CHECK-SAME: graft.shape = "graft_extents_data"
// CHECK-LABEL: func.func @graft_extents_data(%arg0: memref<index> {graft.readonly}, %arg1: memref<1xindex> {graft.result})
// CHECK-NOT: materialize
// CHECK: memref.store %dim{{.*}}, %arg1
func.func @data(%n: tensor<index>) -> tensor<?xf32> {
  %size = tensor.extract %n[] : tensor<index>
  %empty = tensor.empty(%size) : tensor<?xf32>
  return %empty : tensor<?xf32>
}
