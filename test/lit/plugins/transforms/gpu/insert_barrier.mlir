// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-gpu} %s --transform-interpreter --split-input-file | FileCheck %s

// CHECK-LABEL: func @around
// CHECK: gpu.barrier {before}
// CHECK-NEXT: memref.store
// CHECK-NEXT: gpu.barrier{{$}}
func.func @around(%a: memref<8xindex>, %n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // What the loop carries differs between threads; how often it runs does not.
    %r = scf.for %i = %bx to %n step %c1 iter_args(%own = %tx) -> index {
      memref.store %own, %a[%tx] : memref<8xindex>
      scf.yield %own : index
    }
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.store"]} in %root : (!op) -> !op
    %before = transform.graft.gpu.insert_barrier before %t : (!op) -> !op
    %after = transform.graft.gpu.insert_barrier after %t : (!op) -> !op
    transform.annotate %before "before" : !op
    transform.yield
  }
}
