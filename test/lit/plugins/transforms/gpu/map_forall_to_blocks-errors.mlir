// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-gpu} %s --transform-interpreter --split-input-file --verify-diagnostics

// expected-note @below {{when applied to this op}}
func.func @no_launch() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected a 'gpu.launch', or generate_gpu_launch, got 'func.func'}}
    %l = transform.graft.gpu.map_forall_to_blocks %t : (!op) -> !op
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
func.func @unmapped() {
  scf.forall (%i) in (4) {}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected one outermost forall mapped to blocks, got 0}}
    %l = transform.graft.gpu.map_forall_to_blocks %t generate_gpu_launch : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @foralls(%n: index, %t: tensor<4xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {}
  } {mapping = [#gpu.block<x>]}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i, %j) in (4, %n) {} {mapping = [#gpu.block<x>, #gpu.block<y>]}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i, %j) in (4, 4) {} {mapping = [#gpu.block<x>, #gpu.thread<y>]}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i, %j) in (4, 4) {} {mapping = [#gpu.block<x>, #gpu.block<x>]}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (70000) {} {mapping = [#gpu.block<y>]}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i, %j) in (4294967296, 4294967296) {} {mapping = [#gpu.block<x>, #gpu.block<y>]}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (2) {} {mapping = [#gpu.block<x>, #gpu.mask<0x3>]}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (3) {} {mapping = [#gpu.block<linear_dim_0>, #gpu.mask<0x3>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-error @below {{expected a bufferized forall, got one with tensor results}}
    // expected-error @below {{expected a static trip count for loop 1, got a dynamic one}}
    // expected-error @below {{expected mapping ids of one kind, all linear or none}}
    // expected-error @below {{expected distinct mapping ids, got #gpu.block<x> twice}}
    // expected-error @below {{expected a grid from [1, 1, 1] to [2147483647, 65535, 65535], of at most 2147483647 in all, got [1, 70000, 1]}}
    // expected-error @below {{expected at most 2147483647 iterations, got more}}
    // expected-error @below {{expected a mask only with a linear mapping}}
    // expected-error @below {{expected a mask with a bit for each of the 3 iterations, got 2 bits}}
    %l = transform.graft.gpu.map_forall_to_blocks %t generate_gpu_launch : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @grid_does_not_suit() {
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (4) {} {mapping = [#gpu.block<y>]}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (201) {} {mapping = [#gpu.block<linear_dim_0>]}
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (2) {} {mapping = [#gpu.block<linear_dim_0>, #gpu.mask<0x3>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-error @below {{expected at least 4 blocks along y, got 2}}
    // expected-error @below {{expected at least 201 blocks, got 200}}
    // expected-error @below {{expected at most 64 blocks with a mask, got 200}}
    %l = transform.graft.gpu.map_forall_to_blocks %t generate_gpu_launch grid_dims = [100, 2, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @mapped_twice() {
  // expected-note @below {{when applied to this op}}
  scf.forall (%i) in (4) {
    // expected-note @below {{the inner forall}}
    scf.forall (%j) in (4) {} {mapping = [#gpu.block<x>]}
  } {mapping = [#gpu.block<x>], target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.forall"]} attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected each block id to be mapped once in a nest}}
    %l = transform.graft.gpu.map_forall_to_blocks %t generate_gpu_launch : (!op) -> !op
    transform.yield
  }
}

// -----

// expected-note @below {{when applied to this op}}
func.func @launch_in_launch() {
  %c1 = arith.constant 1 : index
  // expected-note @below {{the other kernel}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i) in (4) {} {mapping = [#gpu.block<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{got a launch in a launch}}
    %l = transform.graft.gpu.map_forall_to_blocks %t generate_gpu_launch : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @blocks_would_race(%a: memref<4xindex>, %n: index) {
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the access}}
    memref.store %n, %a[%c1] : memref<4xindex>
    scf.forall (%i) in (4) {} {mapping = [#gpu.block<x>]}
    gpu.terminator
  }
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the access}}
    %v = memref.load %a[%c1] : memref<4xindex>
    scf.forall (%i) in (4) {
      memref.store %n, %a[%i] : memref<4xindex>
    } {mapping = [#gpu.block<x>]}
    gpu.terminator
  }
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the loop}}
    scf.for %k = %c1 to %n step %c1 {
      scf.forall (%i) in (4) {
        memref.store %k, %a[%i] : memref<4xindex>
      } {mapping = [#gpu.block<x>]}
    }
    gpu.terminator
  }
  // expected-note @below {{when applied to this op}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i) in (4) {
      // expected-note @below {{the reader}}
      memref.store %gx, %a[%i] : memref<4xindex>
    } {mapping = [#gpu.block<x>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    // expected-error @below {{got a write to memory that they share}}
    // expected-error @below {{got a read of what the forall writes}}
    // expected-error @below {{expected the forall to run once in its launch}}
    // expected-error @below {{expected the grid to keep its size along x, as the kernel reads that id or size, got a change to 4}}
    %l = transform.graft.gpu.map_forall_to_blocks %t : (!op) -> !op
    transform.yield
  }
}
