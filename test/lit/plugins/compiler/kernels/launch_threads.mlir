// RUN: graft-opt %s --transform-interpreter --canonicalize --cse | FileCheck %s
// RUN: %{stock-linalg} %s --transform-interpreter --canonicalize --cse | FileCheck %s

!op = !transform.any_op

// CHECK-LABEL: func.func @alike(
// CHECK: %[[TWELVE:.+]] = arith.constant 12 : index
// CHECK: threads({{.*}}) in (%{{.+}} = %[[TWELVE]],
// CHECK-NOT: arith.{{div|rem}}
// CHECK: vector.load {{.*}} {alignment = 16 : i64} : memref<48xf32>, vector<4xf32>
// CHECK-COUNT-4: math.exp
// CHECK: vector.store {{.*}} {alignment = 16 : i64}
func.func @alike(%a: memref<6x8xf32>, %b: memref<6x8xf32>) {
  linalg.exp ins(%a : memref<6x8xf32>) outs(%b : memref<6x8xf32>)
  return
}

// CHECK-LABEL: func.func @tail(
// CHECK: scf.if
// CHECK: vector.store
// CHECK: else
// CHECK: scf.for
// CHECK: memref.store
func.func @tail(%a: memref<7xf32>, %b: memref<7xf32>) {
  linalg.exp ins(%a : memref<7xf32>) outs(%b : memref<7xf32>)
  return
}

// Rows of six are aligned only to two elements.
// CHECK-LABEL: func.func @odd_rows(
// CHECK: vector.load {{.*}} {alignment = 8 : i64} : memref<6xf32>, vector<2xf32>
func.func @odd_rows(%a: memref<6xf32>, %b: memref<5x6xf32>) {
  linalg.broadcast ins(%a : memref<6xf32>) outs(%b : memref<5x6xf32>) dimensions = [0]
  return
}

// CHECK-LABEL: func.func @shifted_view(
// CHECK-COUNT-4: memref.load
// CHECK: vector.store
func.func @shifted_view(%bytes: memref<64xi8>, %b: memref<8xf32>, %shift: index) {
  %a = memref.view %bytes[%shift][] : memref<64xi8> to memref<8xf32>
  linalg.exp ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  return
}

// CHECK-LABEL: func.func @booleans(
// CHECK-NOT: vector.
// CHECK: gpu.terminator
func.func @booleans(%a: memref<64xi1>, %b: memref<64xi1>) {
  linalg.copy ins(%a : memref<64xi1>) outs(%b : memref<64xi1>)
  return
}

// CHECK-LABEL: func.func @more_than_max_blocks(
// CHECK: gpu.launch
// CHECK: scf.for
// CHECK: vector.load
func.func @more_than_max_blocks(%a: memref<4096xf32>, %b: memref<4096xf32>) {
  linalg.exp ins(%a : memref<4096xf32>) outs(%b : memref<4096xf32>)
  return
}

// CHECK-LABEL: func.func @transpose(
// CHECK: workgroup(%[[TILE:.+]] : memref<1056xf32, #gpu.address_space<workgroup>>)
// CHECK: memref.store %{{.+}}, %[[TILE]]
// CHECK: gpu.barrier
// CHECK: memref.load %[[TILE]]
func.func @transpose(%a: memref<32x32xf32>, %b: memref<32x32xf32>) {
  linalg.transpose ins(%a : memref<32x32xf32>) outs(%b : memref<32x32xf32>) permutation = [1, 0]
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.kernel.launch_threads %op {threads = 64, max_blocks = 4} : (!op) -> !op
    transform.yield
  }
}
