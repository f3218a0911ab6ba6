// RUN: graft-opt %s --pass-pipeline='builtin.module(graft-canonicalize)' | FileCheck %s

// CHECK-LABEL: func @folds
// CHECK-NEXT: %[[FIVE:.*]] = arith.constant dense<5> : tensor<2x4xi32>
// CHECK-NEXT: %[[INSERTED:.*]] = tensor.insert_slice
// CHECK-NEXT: return %[[FIVE]], %[[INSERTED]]
func.func @folds(%a: tensor<2xi32>, %b: tensor<4xi32>) -> (tensor<2x4xi32>, tensor<4xi32>) {
  %five = arith.constant 5 : i32
  %splat = arith.constant dense<5> : tensor<6xi32>
  %empty = tensor.empty() : tensor<2x4xi32>
  %packed = linalg.pack %splat padding_value(%five : i32) inner_dims_pos = [0] inner_tiles = [4]
      into %empty : tensor<6xi32> -> tensor<2x4xi32>
  %r = scf.forall (%i) in (1) shared_outs(%o = %b) -> tensor<4xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %a into %o[%i] [2] [1] : tensor<2xi32> into tensor<4xi32>
    }
  }
  return %packed, %r : tensor<2x4xi32>, tensor<4xi32>
}

// CHECK-LABEL: func @xor_with_itself
// CHECK-NEXT: arith.xori
func.func @xor_with_itself(%x: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.xori %x, %x : tensor<?xi32>
  return %r : tensor<?xi32>
}

// CHECK-LABEL: func @unused_output_is_a_source
// CHECK: tensor.parallel_insert_slice
func.func @unused_output_is_a_source(%a: tensor<2xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r:2 = scf.forall (%i) = (0) to (4) step (2) shared_outs(%o = %a, %p = %b)
      -> (tensor<2xi32>, tensor<4xi32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %o into %p[%i] [2] [1] : tensor<2xi32> into tensor<4xi32>
    }
  }
  return %r#1 : tensor<4xi32>
}
