// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// CHECK-LABEL: func @tiled
// CHECK: scf.for
func.func @tiled(%a: tensor<3xi32>) -> tensor<8xi32> {
  %p = tensor.pad %a low[0] high[5] {
  ^bb0(%i: index):
    %nine = arith.constant 9 : i32
    tensor.yield %nine : i32
  } {tiled} : tensor<3xi32> to tensor<8xi32>
  return %p : tensor<8xi32>
}

// CHECK-LABEL: func @mapped
// CHECK: scf.forall
func.func @mapped(%a: tensor<3xi32>) -> tensor<8xi32> {
  %p = tensor.pad %a low[0] high[5] {
  ^bb0(%i: index):
    %nine = arith.constant 9 : i32
    tensor.yield %nine : i32
  } {mapped} : tensor<3xi32> to tensor<8xi32>
  return %p : tensor<8xi32>
}

// CHECK-LABEL: func @fused
// CHECK: scf.for
// CHECK: tensor.pad
func.func @fused(%a: tensor<3xi32>) -> tensor<8xi32> {
  %p = tensor.pad %a low[0] high[5] {
  ^bb0(%i: index):
    %nine = arith.constant 9 : i32
    tensor.yield %nine : i32
  } : tensor<3xi32> to tensor<8xi32>
  %e = tensor.empty() : tensor<8xi32>
  %r = linalg.copy {fused} ins(%p : tensor<8xi32>) outs(%e : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// OUT-COUNT-3: ( 1, 2, 3, 9, 9, 9, 9, 9 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %a = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %tiled = call @tiled(%a) : (tensor<3xi32>) -> tensor<8xi32>
  %tiled_read = vector.transfer_read %tiled[%c0], %zero : tensor<8xi32>, vector<8xi32>
  vector.print %tiled_read : vector<8xi32>
  %mapped = call @mapped(%a) : (tensor<3xi32>) -> tensor<8xi32>
  %mapped_read = vector.transfer_read %mapped[%c0], %zero : tensor<8xi32>, vector<8xi32>
  vector.print %mapped_read : vector<8xi32>
  %fused = call @fused(%a) : (tensor<3xi32>) -> tensor<8xi32>
  %fused_read = vector.transfer_read %fused[%c0], %zero : tensor<8xi32>, vector<8xi32>
  vector.print %fused_read : vector<8xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %a = transform.structured.match attributes {tiled} in %root : (!op) -> !op
    %0:2 = transform.structured.tile_using_for %a tile_sizes [2] : (!op) -> (!op, !op)
    %b = transform.structured.match attributes {mapped} in %root : (!op) -> !op
    %1:2 = transform.structured.gpu.map_copy_to_threads %b
      total_num_threads = 8 desired_bit_alignment = 32 : (!op) -> (!op, !op)
    %c = transform.structured.match attributes {fused} in %root : (!op) -> !op
    %2:2 = transform.structured.fuse %c tile_sizes [2] : (!op) -> (!op, !op)
    transform.yield
  }
}
