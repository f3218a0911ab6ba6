// RUN: graft-opt %s --graft-interpreter --graft-trace -o /dev/null 2>&1 | FileCheck %s

// CHECK: PARTIAL {{.*}}vectorize_children_and_apply_patterns {{.*}}: left 'linalg.abs' at {{.*}}:[[@LINE+3]]:8: expected vector sizes{{.*}} (and 1 more)
// CHECK: ok {{.*}}vectorize_children_and_apply_patterns
func.func @dynamic(%a: tensor<?xf32>) -> tensor<?xf32> {
  %b = linalg.abs ins(%a : tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  %c = linalg.exp ins(%b : tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  return %c : tensor<?xf32>
}

func.func @static(%a: tensor<4xf32>) -> tensor<4xf32> {
  %b = linalg.abs ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  return %b : tensor<4xf32>
}

// CHECK: PARTIAL {{.*}}structured.fuse {{.*}}: left 'linalg.generic' at {{.*}}:[[@LINE+3]]:8: expected
#same = affine_map<(i) -> (i)>
func.func @effect(%a: tensor<8xf32>, %log: memref<f32>) -> tensor<8xf32> {
  %b = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]} outs(%a : tensor<8xf32>) {
  ^bb0(%x: f32):
    memref.store %x, %log[] : memref<f32>
    linalg.yield %x : f32
  } -> tensor<8xf32>
  %c = linalg.negf ins(%b : tensor<8xf32>) outs(%a : tensor<8xf32>) -> tensor<8xf32>
  return %c : tensor<8xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %all = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %f:3 = transform.split_handle %all : (!op) -> (!op, !op, !op)
    transform.structured.vectorize_children_and_apply_patterns %f#0 : (!op) -> !op
    transform.structured.vectorize_children_and_apply_patterns %f#1 : (!op) -> !op
    %last = transform.structured.match ops{["linalg.negf"]} in %f#2 : (!op) -> !op
    %tiled, %loop = transform.structured.fuse %last tile_sizes [4] : (!op) -> (!op, !op)
    transform.yield
  }
}
