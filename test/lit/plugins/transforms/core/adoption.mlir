// RUN: not graft-opt %s --graft-interpreter 2>&1 | FileCheck %s --check-prefix=TWIN
// RUN: graft-opt %s --graft-interpreter=entry-point=sound | FileCheck %s --check-prefix=SOUND
// RUN: graft-opt %s --graft-interpreter='entry-point=parallel_sum adopt=false' 2>&1 | FileCheck %s --check-prefix=UPSTREAM
// RUN: not graft-opt %s --graft-interpreter=entry-point=parallel_sum
// RUN: not graft-opt %s --graft-interpreter=entry-point=on_itself 2>&1 | FileCheck %s --check-prefix=ITSELF
// RUN: not graft-opt %s --graft-interpreter=entry-point=absent 2>&1 | FileCheck %s --check-prefix=ABSENT

// ABSENT: error: could not find a nested named sequence with name: absent

!op = !transform.any_op
func.func @f(%a: tensor<5x7xf32>, %b: tensor<7x6xf32>, %c: tensor<5x6xf32>) -> tensor<5x6xf32> {
  %m = linalg.matmul ins(%a, %b : tensor<5x7xf32>, tensor<7x6xf32>) outs(%c : tensor<5x6xf32>) -> tensor<5x6xf32>
  return %m : tensor<5x6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @matmul(%op: !op {transform.readonly}) -> !op {
    transform.match.structured %op : !op {
    ^bb0(%candidate: !op):
      transform.match.structured.body %candidate {contraction = ["arith.mulf", "arith.addf"]} : !op
    }
    transform.yield %op : !op
  }

  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.collect_matching @matmul in %root : (!op) -> !op
    // TWIN: adoption.mlir:[[@LINE+1]]:{{.*}} error: expected the tile size to be at least 0, got -2
    %t, %l = transform.structured.tile_using_for %m tile_sizes [-2] : (!op) -> (!op, !op)
    transform.yield
  }

  // The payload is tiled, and the schedule is printed as it was written.
  // SOUND: scf.for
  // SOUND-NOT: transform.graft
  // SOUND: transform.structured.tile_using_for
  // SOUND-NOT: transform.graft
  transform.named_sequence @sound(%root: !op) {
    %m = transform.collect_matching @matmul in %root : (!op) -> !op
    %t, %l = transform.structured.tile_using_for %m tile_sizes [2] : (!op) -> (!op, !op)
    transform.yield
  }

  // UPSTREAM: scf.forall
  transform.named_sequence @parallel_sum(%root: !op) {
    %m = transform.collect_matching @matmul in %root : (!op) -> !op
    %t, %l = transform.structured.tile_using_forall %m tile_sizes [0, 0, 2] : (!op) -> (!op, !op)
    transform.yield
  }

  transform.named_sequence @on_itself(%root: !op) {
    // ITSELF: error: cannot apply transform to itself (or one of its ancestors)
    transform.apply_dce to %root : !op
    transform.yield
  }
}
