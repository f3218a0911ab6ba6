// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-memref} %s --transform-interpreter --split-input-file | FileCheck %s

// CHECK-LABEL: func @blocks
// CHECK: memref.get_global @alloca :
// CHECK: memref.get_global @alloca_0 :
// CHECK: memref.global "private" @alloca : memref<4xf32, 3> {alignment = 16 : i64}
// CHECK: memref.global "private" @alloca_0 : memref<f32>{{$}}
func.func @blocks(%x: f32) {
  scf.forall (%i) in (4) {
    %a = memref.alloca() {alignment = 16} : memref<4xf32, 3>
    memref.store %x, %a[%i] : memref<4xf32, 3>
    %y = memref.load %a[%i] : memref<4xf32, 3>
  } {mapping = [#gpu.block<x>]}
  affine.for %i = 0 to 4 {
    %a = memref.alloca() : memref<f32>
    memref.store %x, %a[] : memref<f32>
    %y = memref.load %a[] : memref<f32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloca"]} in %root : (!op) -> !transform.op<"memref.alloca">
    %get, %global = transform.graft.memref.alloca_to_global %t
      : (!transform.op<"memref.alloca">) -> (!transform.op<"memref.get_global">, !transform.op<"memref.global">)
    transform.yield
  }
}
