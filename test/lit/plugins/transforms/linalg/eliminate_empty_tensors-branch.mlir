// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s

// The extents of %init and %empty need agree only in the first branch.
// CHECK: %[[EMPTY:.*]] = tensor.empty
// CHECK: linalg.fill {{.*}} outs(%[[EMPTY]]
#same = affine_map<(i) -> (i)>
func.func @f(%init: tensor<?xf32>, %n: index, %x: f32, %fits: i1) -> tensor<?xf32> {
  %empty = tensor.empty(%n) : tensor<?xf32>
  %filled = linalg.fill ins(%x : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %r = scf.if %fits -> tensor<?xf32> {
    %negated = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
        ins(%filled : tensor<?xf32>) outs(%init : tensor<?xf32>) {
    ^bb0(%in: f32, %old: f32):
      %new = arith.negf %in : f32
      linalg.yield %new : f32
    } -> tensor<?xf32>
    scf.yield %negated : tensor<?xf32>
  } else {
    scf.yield %filled : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.structured.eliminate_empty_tensors %root : !op
    transform.yield
  }
}
