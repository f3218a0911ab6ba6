// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-gpu} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @two_sizes(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected 3 block sizes, got 2}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [4, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @negative_size(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected a block from [1, 1, 1] to [1024, 1024, 64], of at most 1024 in all, got [-4, 1, 1]}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [-4, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @too_many_threads(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i) in (2048) {} {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{got [2048, 1, 1]}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @no_lanes(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected the warp_size to be from 1 to 1024, got 0}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t warp_size = 0 : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @few_threads(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the forall}}
    scf.forall (%i) in (3) {} {mapping = [#gpu.warp<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected at least 96 threads along x, got 64}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @partial_warp(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the forall}}
    scf.forall (%i) in (1) {} {mapping = [#gpu.warp<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected a multiple of 32 threads along x, got 48}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [48, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @few_lanes(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the forall}}
    scf.forall (%i) in (64) {} {mapping = [#gpu.lane<linear_dim_0>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected at most 32 iterations for the lanes of a warp, got 64}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @mapped_twice(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i) in (8) {
      // expected-note @below {{the inner forall}}
      scf.forall (%j) in (8) {} {mapping = [#gpu.thread<x>]}
    } {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{got a nest that maps the threads of the block twice}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @barrier_in_guard(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the op that only some threads enter}}
    scf.forall (%i) in (8) {
      gpu.barrier
    } {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected every thread to reach each barrier}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @idle_warp(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the op that only some threads enter}}
    scf.forall (%i) in (1) {
      scf.forall (%j) in (32) {} {mapping = [#gpu.lane<linear_dim_0>]}
    } {mapping = [#gpu.warp<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected every thread to reach each barrier}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @barrier_in_uneven_loop(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i) in (64) {
      // expected-note @below {{the op that only some threads enter}}
      scf.for %k = %c1 to %i step %c1 {
        gpu.barrier
      }
    } {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected every thread to reach each barrier}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @forall_under_condition(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %first = arith.cmpi ult, %tx, %c1 : index
    // expected-note @below {{the op that only some threads enter}}
    scf.if %first {
      scf.forall (%i) in (8) {} {mapping = [#gpu.thread<x>]}
    }
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected every thread to reach each forall}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] sync_after_distribute = false : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @reads_thread_id(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i) in (8) {
      // expected-note @below {{the reader}}
      memref.store %tx, %a[%i] : memref<8xindex>
    } {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected the block to keep its size along x}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

memref.global @counter : memref<i32>
func.func @result_of_write(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %b = memref.get_global @counter : memref<i32>
    %one = arith.constant 1 : i32
    // expected-note @below {{the write}}
    %v = memref.atomic_rmw addi %one, %b[] : (i32, memref<i32>) -> i32
    %w = arith.addi %v, %v : i32
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{got one whose outcome each thread needs}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @replicated_write(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the write}}
    memref.store %c1, %a[%c1] : memref<8xindex>
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{got one that several threads already do}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @private_exchange(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %b = memref.alloca() : memref<8xindex>
    scf.forall (%i) in (8) {
      memref.store %i, %b[%i] : memref<8xindex>
    } {mapping = [#gpu.thread<x>]}
    // expected-note @below {{the reader}}
    %v = memref.load %b[%c1] : memref<8xindex>
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected workgroup memory for a buffer that carries values out of a forall}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @launch_in_launch(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the other kernel}}
    gpu.launch blocks(%i, %j, %k) in (%l = %c1, %m = %c1, %n = %c1)
               threads(%o, %p, %q) in (%r = %c1, %s = %c1, %t = %c1) {
      gpu.terminator
    }
    gpu.terminator
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} attributes {target} in %root : (!op) -> !op
    // expected-error @below {{got a launch in a launch}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t block_dims = [64, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

!scratch = memref<index, #gpu.address_space<workgroup>>
func.func @workgroup_scratch(%a: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i) in (8) {
      // expected-note @below {{the allocation}}
      %b = memref.alloca() : !scratch
      memref.store %i, %b[] : !scratch
      %v = memref.load %b[] : !scratch
      memref.store %v, %a[%i] : memref<8xindex>
    } {mapping = [#gpu.thread<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{expected private memory for a buffer that each iteration allocates}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t : (!op) -> !op
    transform.yield
  }
}

// -----

// Each turn reads what a neighbour wrote in the turn before.
func.func @private_exchange_in_loop(%a: memref<8xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %b = memref.alloca() : memref<8x8xindex>
    scf.for %turn = %c0 to %n step %c1 {
      %next = arith.addi %turn, %c1 : index
      scf.forall (%i) in (8) {
        // expected-note @below {{the reader}}
        %v = memref.load %b[%turn, %c0] : memref<8x8xindex>
        memref.store %i, %b[%next, %i] : memref<8x8xindex>
        memref.store %v, %a[%i] : memref<8xindex>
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
    // expected-error @below {{expected workgroup memory for a buffer that carries values out of a forall}}
    %l = transform.graft.gpu.map_nested_forall_to_threads %t : (!op) -> !op
    transform.yield
  }
}
