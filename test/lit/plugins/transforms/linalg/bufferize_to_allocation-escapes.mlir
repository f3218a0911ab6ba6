// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s \
// RUN:   --implicit-check-not=memref.dealloc

// CHECK-LABEL: func @stored
// CHECK: memref.alloc
func.func @stored(%a: tensor<6xf32>, %x: f32, %holder: memref<memref<8xf32>>) {
  %padded = tensor.pad %a low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } {target} : tensor<6xf32> to tensor<8xf32>
  %buffer = bufferization.to_buffer %padded read_only : tensor<8xf32> to memref<8xf32>
  memref.store %buffer, %holder[] : memref<memref<8xf32>>
  return
}

// The extraction folds to the padded tensor.
// CHECK-LABEL: func @taken_back
// CHECK: memref.alloc
func.func @taken_back(%a: tensor<6xf32>, %x: f32, %b: tensor<16xf32>) -> tensor<8xf32> {
  %padded = tensor.pad %a low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } {target} : tensor<6xf32> to tensor<8xf32>
  %whole = tensor.insert_slice %padded into %b[4] [8] [1] : tensor<8xf32> into tensor<16xf32>
  %part = tensor.extract_slice %whole[4] [8] [1] : tensor<16xf32> to tensor<8xf32>
  return %part : tensor<8xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %buffer, %new = transform.graft.structured.bufferize_to_allocation %t {emit_dealloc} : !op
    transform.yield
  }
}
