// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-gpu} %s --transform-interpreter --split-input-file | FileCheck %s

// With no block_dims, the block is the smallest that holds every forall.
// CHECK-LABEL: func @smallest_block
// CHECK: threads({{.*}}) in (%{{.*}} = %c24, %{{.*}} = %c4, %{{.*}} = %c1
// CHECK: arith.cmpi ult, %thread_id_x, %c8
// CHECK: memref.store %{{.*}}[%thread_id_y, %thread_id_x]
// CHECK-NEXT: }
// CHECK-NEXT: gpu.barrier
// CHECK-NOT: scf.
// CHECK: memref.store
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: gpu.terminator
func.func @smallest_block(%a: memref<8x8xi32>, %x: i32) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i, %j) in (4, 8) {
      memref.store %x, %a[%i, %j] : memref<8x8xi32>
    } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
    scf.forall (%i) in (3) {
      memref.store %x, %a[%i, %i] : memref<8x8xi32>
    } {mapping = [#gpu.warp<linear_dim_0>]}
    scf.forall (%i) in (0) {
      memref.store %x, %a[%i, %i] : memref<8x8xi32>
    } {mapping = [#gpu.thread<z>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    %l = transform.graft.gpu.map_nested_forall_to_threads %t : (!op) -> !op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @lanes_in_warps
// CHECK: threads({{.*}}) in (%{{.*}} = %c32,
// CHECK-NOT: scf.forall
// CHECK: gpu.terminator
func.func @lanes_in_warps(%a: memref<2x16xi32>, %x: i32) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i) in (2) {
      scf.forall (%j) in (16) {
        memref.store %x, %a[%i, %j] : memref<2x16xi32>
      } {mapping = [#gpu.lane<linear_dim_0>]}
    } {mapping = [#gpu.warp<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    %p = transform.param.constant 16 -> !transform.any_param
    %l = transform.graft.gpu.map_nested_forall_to_threads %t params(warp_size = %p)
      : (!op, !transform.any_param) -> !op
    transform.yield
  }
}

// -----

// Two warps would each add to the elements.
// CHECK-LABEL: func @lanes_of_first_warp
// CHECK: %[[FIRST:.*]] = arith.cmpi ult, %{{.*}}, %c32
// CHECK: arith.andi %[[FIRST]]
// CHECK-NEXT: scf.if
func.func @lanes_of_first_warp(%a: memref<8xi32>, %x: i32) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i) in (8) {
      %old = memref.atomic_rmw addi %x, %a[%i] : (i32, memref<8xi32>) -> i32
    } {mapping = [#gpu.lane<linear_dim_0>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @code_outside_foralls
// CHECK: memref.load
// CHECK-NEXT: arith.addi
// CHECK-NOT: memref.store
// CHECK: scf.if
// CHECK-NEXT: memref.store
// CHECK-NEXT: }
// CHECK-NEXT: gpu.barrier
// CHECK: memref.store
// CHECK-NEXT: gpu.barrier
func.func @code_outside_foralls(%a: memref<8xi32>, %b: memref<i32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %v = memref.load %b[] : memref<i32>
    %w = arith.addi %v, %v : i32
    memref.store %w, %a[%c1] : memref<8xi32>
    scf.forall (%i) in (8) {
      memref.store %v, %a[%i] : memref<8xi32>
    } {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}

// CHECK-LABEL: func @read_before_overwrite
// CHECK: memref.load
// CHECK-NEXT: gpu.barrier
func.func @read_before_overwrite(%a: memref<8xi32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %v = memref.load %a[%c1] : memref<8xi32>
    scf.forall (%i) in (8) {
      memref.store %v, %a[%i] : memref<8xi32>
    } {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    %l = transform.graft.gpu.map_nested_forall_to_threads %t : (!op) -> !op
    transform.yield
  }
}

// -----

// Of three foralls, only the second has a conflict ahead.
// CHECK-LABEL: func @only_needed_barriers
// CHECK-NOT: gpu.barrier
// CHECK: memref.store %{{.*}}, %arg0
// CHECK-NOT: gpu.barrier
// CHECK: memref.store %{{.*}}, %arg1
// CHECK-NEXT: gpu.barrier
// CHECK-NOT: gpu.barrier
// CHECK: return
func.func @only_needed_barriers(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i) in (8) {
      memref.store %x, %a[%i] : memref<8xi32>
    } {mapping = [#gpu.thread<x>]}
    scf.forall (%i) in (8) {
      memref.store %x, %b[%i] : memref<8xi32>
    } {mapping = [#gpu.thread<x>]}
    scf.forall (%i) in (8) {
      %v = memref.load %b[%c1] : memref<8xi32>
      memref.store %v, %a[%i] : memref<8xi32>
    } {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    %l = transform.graft.gpu.map_nested_forall_to_threads %t sync_after_distribute = false : (!op) -> !op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @unchecked
// CHECK-NOT: {{gpu.barrier|scf.if}}
// CHECK: return
func.func @unchecked(%a: memref<8xi32>, %x: i32) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %x, %a[%c1] : memref<8xi32>
    scf.forall (%i) in (8) {
      memref.store %x, %a[%i] : memref<8xi32>
    } {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    %l = transform.graft.gpu.map_nested_forall_to_threads %t sync_after_distribute = false
      {graft.unchecked} : (!op) -> !op
    transform.yield
  }
}

// -----

// Each thread keeps to one element of its private buffer.
// CHECK-LABEL: func @private_sum
// CHECK: memref.load %{{.*}}[%thread_id_x]
func.func @private_sum(%a: memref<8xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %b = memref.alloca() : memref<8xindex>
    linalg.fill ins(%c0 : index) outs(%b : memref<8xindex>)
    scf.for %turn = %c0 to %n step %c1 {
      scf.forall (%i) in (8) {
        %old = memref.load %b[%i] : memref<8xindex>
        %new = arith.addi %old, %turn : index
        memref.store %new, %b[%i] : memref<8xindex>
        memref.store %new, %a[%i] : memref<8xindex>
      } {mapping = [#gpu.thread<x>]}
    }
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    %l = transform.graft.gpu.map_nested_forall_to_threads %t : (!op) -> !op
    transform.yield
  }
}

// -----

// A workgroup buffer is the same one in each turn, however deep its allocation lies.
// CHECK-LABEL: func @workgroup_buffer_in_branch
// CHECK: linalg.fill
// CHECK: gpu.barrier
// CHECK: memref.load
// CHECK-NEXT: gpu.barrier
!tile = memref<8xindex, #gpu.address_space<workgroup>>
func.func @workgroup_buffer_in_branch(%n: index, %flag: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.for %turn = %c0 to %n step %c1 {
      scf.if %flag {
        %b = memref.alloca() : !tile
        linalg.fill ins(%turn : index) outs(%b : !tile)
        scf.forall (%i) in (8) {
          %v = memref.load %b[%i] : !tile
        } {mapping = [#gpu.thread<x>]}
      }
    }
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    %l = transform.graft.gpu.map_nested_forall_to_threads %t sync_after_distribute = false : (!op) -> !op
    transform.yield
  }
}
