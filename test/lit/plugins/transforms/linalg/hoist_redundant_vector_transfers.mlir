// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t
// RUN: graft-opt %s --test-transform-dialect-erase-schedule | %{run} > %t.before
// RUN: %{run} < %t | diff %t.before -

memref.global "private" @g : memref<4xi32> = dense<[1, 2, 3, 4]>

// CHECK-LABEL: func @nest
// CHECK: %[[FIRST:.*]] = vector.transfer_read
// CHECK-NEXT: %[[LAST:.*]] = scf.for {{.*}} = %[[FIRST]])
// CHECK-NEXT: affine.for {{.*}} iter_args
// CHECK-NOT: vector.transfer
// CHECK: vector.transfer_write %[[LAST]]
func.func @nest(%a: memref<4xi32>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    affine.for %j = 0 to 2 {
      %v = vector.transfer_read %a[%c0], %pad : memref<4xi32>, vector<4xi32>
      %u = arith.addi %v, %v : vector<4xi32>
      vector.transfer_write %u, %a[%c0] : vector<4xi32>, memref<4xi32>
    }
  }
  return
}

// CHECK-LABEL: func @may_not_run
// CHECK: scf.if
// CHECK-NEXT: vector.transfer_read
// CHECK-NEXT: scf.for
func.func @may_not_run(%a: memref<4xi32>, %at: index, %n: index, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %n step %c1 {
    %v = vector.transfer_read %a[%at], %pad {in_bounds = [true]} : memref<4xi32>, vector<2xi32>
    %u = arith.addi %v, %v : vector<2xi32>
    vector.transfer_write %u, %a[%at] {in_bounds = [true]} : vector<2xi32>, memref<4xi32>
  }
  return
}

// The sum would take in lanes that are masked off, or past the end.
// CHECK-LABEL: func @padded_lanes
// CHECK: %[[FIRST:.*]] = vector.transfer_read
// CHECK: scf.for
// CHECK: arith.select %{{.*}}, %[[FIRST]]
func.func @padded_lanes(%a: memref<4xi32>, %mask: vector<4xi1>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %v = vector.transfer_read %a[%c1], %pad, %mask : memref<4xi32>, vector<4xi32>
    %sum = vector.reduction <add>, %v : vector<4xi32> into i32
    %u = vector.broadcast %sum : i32 to vector<4xi32>
    vector.transfer_write %u, %a[%c1], %mask : vector<4xi32>, memref<4xi32>
  }
  return
}

func.func @peek() {
  %g = memref.get_global @g : memref<4xi32>
  %x = affine.load %g[0] : memref<4xi32>
  vector.print %x : i32
  return
}

// The callee can reach the argument, but not the allocation.
// CHECK-LABEL: func @calls
// CHECK: %[[OWN:.*]] = memref.alloca
// CHECK: vector.transfer_read %[[OWN]]
// CHECK-NEXT: scf.for
// CHECK-NEXT: vector.transfer_read %arg0
// CHECK: vector.transfer_write %{{.*}}, %arg0
// CHECK-NEXT: call @peek
func.func @calls(%a: memref<4xi32>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %own = memref.alloca() : memref<4xi32>
  memref.copy %a, %own : memref<4xi32> to memref<4xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    %v = vector.transfer_read %a[%c0], %pad : memref<4xi32>, vector<4xi32>
    %w = vector.transfer_read %own[%c0], %pad : memref<4xi32>, vector<4xi32>
    %u = arith.addi %v, %w : vector<4xi32>
    vector.transfer_write %u, %own[%c0] : vector<4xi32>, memref<4xi32>
    vector.transfer_write %u, %a[%c0] : vector<4xi32>, memref<4xi32>
    func.call @peek() : () -> ()
  }
  return
}

// CHECK-LABEL: func @invariant_division
// CHECK: scf.for
// CHECK-NEXT: arith.floordivsi
func.func @invariant_division(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %n step %c1 {
    %q = arith.floordivsi %c3, %n : index
    vector.print %q : index
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %far = arith.constant 100000000000 : index
  %mask = arith.constant dense<[true, false, true, true]> : vector<4xi1>
  %g = memref.get_global @g : memref<4xi32>
  call @nest(%g, %pad) : (memref<4xi32>, i32) -> ()
  call @may_not_run(%g, %far, %c0, %pad) : (memref<4xi32>, index, index, i32) -> ()
  call @may_not_run(%g, %c1, %c3, %pad) : (memref<4xi32>, index, index, i32) -> ()
  call @padded_lanes(%g, %mask, %pad) : (memref<4xi32>, vector<4xi1>, i32) -> ()
  call @calls(%g, %pad) : (memref<4xi32>, i32) -> ()
  call @invariant_division(%c0) : (index) -> ()
  %vg = vector.transfer_read %g[%c0], %pad : memref<4xi32>, vector<4xi32>
  vector.print %vg : vector<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %0 = transform.graft.structured.hoist_redundant_vector_transfers %t : (!op) -> !op
    transform.yield
  }
}
