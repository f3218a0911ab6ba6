// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t

// Another thread may read what is stored before the barrier.
// CHECK-LABEL: func @barrier
// CHECK: scf.for
// CHECK-NEXT: vector.transfer_read
// CHECK: vector.transfer_write
// CHECK-NEXT: gpu.barrier
func.func @barrier(%pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %a = memref.alloc() : memref<4xi32, 3>
  scf.for %i = %c0 to %c3 step %c1 {
    %v = vector.transfer_read %a[%c0], %pad : memref<4xi32, 3>, vector<4xi32>
    %u = arith.addi %v, %v : vector<4xi32>
    vector.transfer_write %u, %a[%c0] : vector<4xi32>, memref<4xi32, 3>
    gpu.barrier
  }
  return
}

// CHECK-LABEL: func @masked_write
// CHECK: scf.for
// CHECK-NEXT: vector.transfer_read
func.func @masked_write(%a: memref<4xi32>, %mask: vector<4xi1>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %v = vector.transfer_read %a[%c0], %pad : memref<4xi32>, vector<4xi32>
    %u = arith.addi %v, %v : vector<4xi32>
    vector.transfer_write %u, %a[%c0], %mask : vector<4xi32>, memref<4xi32>
  }
  return
}

// CHECK-LABEL: func @may_not_run
// CHECK-NOT: scf.if
// CHECK: scf.for
// CHECK-NEXT: vector.transfer_read
func.func @may_not_run(%a: memref<4xi32>, %n: index, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %n step %c1 {
    %v = vector.transfer_read %a[%c0], %pad : memref<4xi32>, vector<4xi32>
    vector.print %v : vector<4xi32>
  }
  return
}

// CHECK-LABEL: func @after_an_assertion
// CHECK: cf.assert
// CHECK-NEXT: arith.floordivsi
// CHECK-NEXT: vector.transfer_read
func.func @after_an_assertion(%a: memref<?xi32>, %at: index, %x: i32, %is_safe: i1) {
  affine.for %i = 0 to 4 {
    cf.assert %is_safe, "unsafe"
    %q = arith.floordivsi %x, %x : i32
    %v = vector.transfer_read %a[%at], %x {in_bounds = [true]} : memref<?xi32>, vector<1xi32>
    vector.print %v : vector<1xi32>
    vector.print %q : i32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %0 = transform.graft.structured.hoist_redundant_vector_transfers %t {verify_non_zero_trip} : (!op) -> !op
    transform.yield
  }
}
