// RUN: graft-opt %s --transform-interpreter --canonicalize --cse | FileCheck %s
// RUN: %{stock-linalg} %s --transform-interpreter --canonicalize --cse | FileCheck %s

!op = !transform.any_op

// CHECK-LABEL: func.func @warp(
// CHECK-NOT: workgroup
// CHECK: vector.load
// CHECK-COUNT-5: gpu.shuffle xor
// CHECK-NOT: gpu.barrier
// CHECK: scf.if
// CHECK: %[[INIT:.+]] = memref.load %arg1
// CHECK-NEXT: %[[SUM:.+]] = arith.addf %[[INIT]]
// CHECK-NEXT: memref.store %[[SUM]], %arg1
func.func @warp(%a: memref<8x128xf32>, %s: memref<8xf32>) {
  linalg.reduce { arith.addf } ins(%a : memref<8x128xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  return
}

// CHECK-LABEL: func.func @wide_elements(
// CHECK-COUNT-10: gpu.shuffle xor {{.*}} : i32
func.func @wide_elements(%a: memref<8x64xf64>, %s: memref<8xf64>) {
  linalg.reduce { arith.addf } ins(%a : memref<8x64xf64>) outs(%s : memref<8xf64>) dimensions = [1]
  return
}

// CHECK-LABEL: func.func @columns(
// CHECK: workgroup({{.*}} memref<256xf32
// CHECK-NOT: gpu.shuffle
// CHECK: gpu.barrier
func.func @columns(%a: memref<64x32xf32>, %s: memref<32xf32>) {
  linalg.reduce { arith.addf } ins(%a : memref<64x32xf32>) outs(%s : memref<32xf32>) dimensions = [0]
  return
}

// CHECK-LABEL: func.func @deep(
// CHECK: %[[PARTS:.+]] = memref.alloc() : memref<128xf32>
// CHECK: gpu.launch
// CHECK-NOT: %arg1[
// CHECK: memref.store %{{.+}}, %[[PARTS]]
// CHECK: gpu.launch
// CHECK: memref.load %[[PARTS]]
// CHECK: memref.load %arg1[]
// CHECK: memref.dealloc %[[PARTS]]
func.func @deep(%a: memref<1048576xf32>, %s: memref<f32>) {
  linalg.reduce { arith.addf } ins(%a : memref<1048576xf32>) outs(%s : memref<f32>) dimensions = [0]
  return
}

// CHECK-LABEL: func.func @no_shuffles(
// CHECK-NOT: gpu.shuffle
// CHECK-COUNT-2: gpu.barrier
// CHECK-NOT: gpu.shuffle
// CHECK: gpu.terminator
func.func @no_shuffles(%a: memref<8x128xf32>, %s: memref<8xf32>) {
  linalg.reduce { arith.addf } ins(%a : memref<8x128xf32>) outs(%s : memref<8xf32>) dimensions = [1] {portable}
  return
}

// A part may overflow though the sum in order does not.
// CHECK-LABEL: func.func @overflow_flags(
// CHECK-NOT: overflow
// CHECK: gpu.terminator
func.func @overflow_flags(%a: memref<8x16xi32>, %s: memref<8xi32>) {
  linalg.reduce { arith.addi {overflowFlags = #arith.overflow<nsw>} } ins(%a : memref<8x16xi32>) outs(%s : memref<8xi32>) dimensions = [1]
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %portable = transform.structured.match attributes {portable} in %root : (!op) -> !op
    transform.graft.kernel.launch_reduction %portable {warp_size = 0} : (!op) -> !op
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.graft.kernel.launch_reduction %op : (!op) -> !op
    transform.yield
  }
}
