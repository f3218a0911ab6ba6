// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-scf} %s --transform-interpreter --split-input-file | FileCheck %s

// Two reads are in flight when the loop starts.
// CHECK-LABEL: func @copy
// CHECK-COUNT-2: vector.transfer_read
// CHECK-NOT: vector.transfer
// CHECK: scf.for
// CHECK: vector.transfer_read
// CHECK: vector.transfer_write
// CHECK: scf.yield
// CHECK-COUNT-2: vector.transfer_write
func.func @copy(%a: memref<32xf32>, %pad: f32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  scf.for %i = %c0 to %c32 step %c4 {
    %v = vector.transfer_read %a[%i], %pad : memref<32xf32>, vector<4xf32>
    vector.transfer_write %v, %a[%i] : vector<4xf32>, memref<32xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    %two = transform.param.constant 2 -> !transform.any_param
    %new = transform.graft.loop.pipeline %t params(read_latency = %two)
      : (!transform.op<"scf.for">, !transform.any_param) -> !transform.op<"scf.for">
    transform.yield
  }
}
