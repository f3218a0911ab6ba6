// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-gpu} %s --transform-interpreter --split-input-file | FileCheck %s

// CHECK-LABEL: func @two_accumulators
// CHECK-COUNT-2: vector.transfer_read
// CHECK-NEXT: %[[R:.*]]:2 = scf.for
// CHECK-NOT: vector.transfer
// CHECK: }
// CHECK-NEXT: vector.transfer_write %[[R]]#0, %arg0[%c0]
// CHECK-NEXT: vector.transfer_write %[[R]]#1, %arg0[%c4]
func.func @two_accumulators(%a: memref<8xi32>, %b: memref<8xi32>, %pad: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %k = %c0 to %c4 step %c1 {
    %oldc0 = vector.transfer_read %a[%c0], %pad {in_bounds = [true]} : memref<8xi32>, vector<4xi32>
    %newc0 = arith.addi %oldc0, %oldc0 : vector<4xi32>
    vector.transfer_write %newc0, %a[%c0] {in_bounds = [true]} : vector<4xi32>, memref<8xi32>
    %oldc4 = vector.transfer_read %a[%c4], %pad {in_bounds = [true]} : memref<8xi32>, vector<4xi32>
    %newc4 = arith.addi %oldc4, %oldc4 : vector<4xi32>
    vector.transfer_write %newc4, %a[%c4] {in_bounds = [true]} : vector<4xi32>, memref<8xi32>
  }
  return
}

// CHECK-LABEL: func @may_not_run
// CHECK: scf.if
// CHECK-NEXT: vector.transfer_read
// CHECK-NEXT: scf.for
// CHECK: }
// CHECK-NEXT: vector.transfer_write
func.func @may_not_run(%a: memref<8xi32>, %b: memref<8xi32>, %pad: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %k = %c0 to %n step %c1 {
    %oldc0 = vector.transfer_read %a[%c0], %pad {in_bounds = [true]} : memref<8xi32>, vector<4xi32>
    %newc0 = arith.addi %oldc0, %oldc0 : vector<4xi32>
    vector.transfer_write %newc0, %a[%c0] {in_bounds = [true]} : vector<4xi32>, memref<8xi32>
  }
  return
}

// CHECK-LABEL: func @overlapping
// CHECK-NOT: vector.transfer
// CHECK: scf.for
// CHECK: vector.transfer_read
// CHECK: vector.transfer_write
// CHECK: }
func.func @overlapping(%a: memref<8xi32>, %b: memref<8xi32>, %pad: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %k = %c0 to %c4 step %c1 {
    %oldc0 = vector.transfer_read %a[%c0], %pad {in_bounds = [true]} : memref<8xi32>, vector<4xi32>
    %newc0 = arith.addi %oldc0, %oldc0 : vector<4xi32>
    vector.transfer_write %newc0, %a[%c0] {in_bounds = [true]} : vector<4xi32>, memref<8xi32>
    %oldc1 = vector.transfer_read %a[%c1], %pad {in_bounds = [true]} : memref<8xi32>, vector<4xi32>
    %newc1 = arith.addi %oldc1, %oldc1 : vector<4xi32>
    vector.transfer_write %newc1, %a[%c1] {in_bounds = [true]} : vector<4xi32>, memref<8xi32>
  }
  return
}

// CHECK-LABEL: func @barrier
// CHECK-NOT: vector.transfer
// CHECK: scf.for
// CHECK: vector.transfer_read
// CHECK: vector.transfer_write
// CHECK: }
func.func @barrier(%a: memref<8xi32>, %b: memref<8xi32>, %pad: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %k = %c0 to %c4 step %c1 {
    %oldc0 = vector.transfer_read %a[%c0], %pad {in_bounds = [true]} : memref<8xi32>, vector<4xi32>
    %newc0 = arith.addi %oldc0, %oldc0 : vector<4xi32>
    vector.transfer_write %newc0, %a[%c0] {in_bounds = [true]} : vector<4xi32>, memref<8xi32>
    gpu.barrier
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.gpu.hoist_transfers %t : !op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @repeated
// CHECK: gpu.barrier
// CHECK-NEXT: vector.transfer_read
// CHECK-NEXT: scf.for
// CHECK-COUNT-2: gpu.barrier
// CHECK: }
// CHECK-NEXT: vector.transfer_write
// CHECK-NEXT: gpu.barrier
func.func @repeated(%a: memref<8xi32>, %b: memref<8xi32>, %pad: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %k = %c0 to %c4 step %c1 {
    gpu.barrier
    %oldc0 = vector.transfer_read %a[%c0], %pad {in_bounds = [true]} : memref<8xi32>, vector<4xi32>
    %newc0 = arith.addi %oldc0, %oldc0 : vector<4xi32>
    vector.transfer_write %newc0, %a[%c0] {in_bounds = [true]} : vector<4xi32>, memref<8xi32>
    gpu.barrier
  }
  return
}

// Threads may pass values from one half to the other.
// CHECK-LABEL: func @barrier_between
// CHECK-NOT: vector.transfer
// CHECK: scf.for
// CHECK: vector.transfer_read
// CHECK: vector.transfer_write
// CHECK: }
func.func @barrier_between(%a: memref<8xi32>, %b: memref<8xi32>, %pad: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %k = %c0 to %c4 step %c1 {
    %oldc0 = vector.transfer_read %a[%c0], %pad {in_bounds = [true]} : memref<8xi32>, vector<4xi32>
    %newc0 = arith.addi %oldc0, %oldc0 : vector<4xi32>
    vector.transfer_write %newc0, %a[%c0] {in_bounds = [true]} : vector<4xi32>, memref<8xi32>
    gpu.barrier
    %oldc4 = vector.transfer_read %a[%c4], %pad {in_bounds = [true]} : memref<8xi32>, vector<4xi32>
    %newc4 = arith.addi %oldc4, %oldc4 : vector<4xi32>
    vector.transfer_write %newc4, %a[%c4] {in_bounds = [true]} : vector<4xi32>, memref<8xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.gpu.hoist_transfers %t repeat_barriers : !op
    transform.yield
  }
}
