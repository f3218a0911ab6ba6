// RUN: graft-opt %s --graft-interpreter | FileCheck %s

!b = memref<8xf32>

// CHECK-LABEL: func @f(
// CHECK-NEXT: call @f_0(%arg0, %arg1)
// One buffer in both places is another kernel.
// CHECK-NEXT: linalg.exp ins(%arg1 : {{.*}}) outs(%arg1
// CHECK-NEXT: return
func.func @f(%a: !b, %b: !b) {
  linalg.exp ins(%a : !b) outs(%b : !b)
  linalg.exp ins(%b : !b) outs(%b : !b)
  return
}

// CHECK-LABEL: func @g(
// CHECK-NEXT: call @f_0(%arg1, %arg0)
func.func @g(%a: !b, %b: !b) {
  linalg.exp ins(%b : !b) outs(%a : !b)
  return
}

// Only a launch may read a buffer, so the load cannot become an argument.
// CHECK-LABEL: func @loaded(
// CHECK-COUNT-2: linalg.fill
func.func @loaded(%a: !b, %b: !b, %s: memref<f32>) {
  %x = memref.load %s[] : memref<f32>
  linalg.fill ins(%x : f32) outs(%a : !b)
  linalg.fill ins(%x : f32) outs(%b : !b)
  return
}

// CHECK: func private @f_0({{.*}}) attributes {graft.launches}
// CHECK-NEXT: linalg.exp

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.graft.kernel.outline_repeated %root : !transform.any_op
    transform.yield
  }
}
