// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-memref} %s --transform-interpreter --split-input-file | FileCheck %s

// CHECK-LABEL: func @dynamic_size
// CHECK: %[[ALL:.*]] = memref.alloc(%arg1) {alignment = 64 : i64} : memref<3x?xf32>
// CHECK: scf.for
// CHECK: %[[TURN:.*]] = affine.apply
// CHECK: %[[ONE:.*]] = memref.subview %[[ALL]][%[[TURN]], 0] [1, %arg1] [1, 1]
// CHECK: linalg.fill {{.*}} outs(%[[ONE]]
// CHECK: memref.dealloc %[[ALL]]
func.func @dynamic_size(%x: f32, %n: index) {
  %b = memref.alloc(%n) {alignment = 64} : memref<?xf32>
  scf.for %i = %n to %n step %n {
    linalg.fill ins(%x : f32) outs(%b : memref<?xf32>)
    %y = memref.load %b[%i] : memref<?xf32>
  }
  memref.dealloc %b : memref<?xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !transform.op<"memref.alloc">
    %three = transform.param.constant 3 -> !transform.any_param
    %new = transform.graft.memref.multibuffer %t params(factor = %three)
      : (!transform.op<"memref.alloc">, !transform.any_param) -> !transform.op<"memref.alloc">
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @skip_analysis
// CHECK: memref<2x4xf32>
// CHECK: memref.cast {{.*}} to memref<*xf32>
func.func private @use(memref<*xf32>)
func.func @skip_analysis(%x: f32) {
  %b = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 4 {
    memref.store %x, %b[%i] : memref<4xf32>
    %any = memref.cast %b : memref<4xf32> to memref<*xf32>
    func.call @use(%any) : (memref<*xf32>) -> ()
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !transform.op<"memref.alloc">
    %new = transform.graft.memref.multibuffer %t {factor = 2, skip_analysis} : (!transform.op<"memref.alloc">) -> !op
    transform.yield
  }
}

// -----

// No affine expression can subtract this lower bound.
// CHECK: affine_map<(d0) -> (d0 mod 2)>
// CHECK-LABEL: func @least_start
func.func @least_start(%a: memref<4xf32>, %n: index) {
  %least = arith.constant -9223372036854775808 : index
  %c1 = arith.constant 1 : index
  %b = memref.alloc() : memref<4xf32>
  scf.for %i = %least to %n step %c1 {
    memref.copy %a, %b : memref<4xf32> to memref<4xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !transform.op<"memref.alloc">
    %new = transform.graft.memref.multibuffer %t {factor = 2} : (!transform.op<"memref.alloc">) -> !op
    transform.yield
  }
}
