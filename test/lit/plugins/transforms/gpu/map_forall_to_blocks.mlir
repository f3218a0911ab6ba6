// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-gpu} %s --transform-interpreter --split-input-file | FileCheck %s

// Each forall of a function gets its own launch; one of no iterations gets none.
// CHECK-LABEL: func @several
// CHECK: gpu.launch blocks({{.*}}) in (%{{.*}} = %c4, %{{.*}} = %c8, %{{.*}} = %c1
// CHECK-NOT: scf.
// CHECK: memref.store %{{.*}}[%block_id_y, %block_id_x]
// CHECK: gpu.launch blocks({{.*}}) in (%{{.*}} = %c3,
// CHECK: affine.apply
// CHECK-NOT: {{gpu.launch|scf.forall}}
// CHECK: return
func.func @several(%a: memref<8x8xi32>, %x: i32) {
  scf.forall (%i, %j) in (8, 4) {
    memref.store %x, %a[%i, %j] : memref<8x8xi32>
  } {mapping = [#gpu.block<y>, #gpu.block<x>]}
  scf.forall (%i) = (1) to (8) step (3) {
    memref.store %x, %a[%i, %i] : memref<8x8xi32>
  } {mapping = [#gpu.block<x>]}
  scf.forall (%i) in (0) {
    memref.store %x, %a[%i, %i] : memref<8x8xi32>
  } {mapping = [#gpu.block<x>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %l = transform.graft.gpu.map_forall_to_blocks %t generate_gpu_launch : (!op) -> !op
    %two:2 = transform.split_handle %l : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// The target is the forall, and the grid a param.
// CHECK-LABEL: func @idle_blocks
// CHECK: gpu.launch blocks({{.*}}) in (%{{.*}} = %c12,
// CHECK: %[[ACTIVE:.*]] = arith.cmpi ult, %block_id_x, %c8
// CHECK: scf.if %[[ACTIVE]]
func.func @idle_blocks(%a: memref<8xi32>, %x: i32) {
  scf.forall (%i) in (8) {
    memref.store %x, %a[%i] : memref<8xi32>
  } {mapping = [#gpu.block<x>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    %p = transform.param.constant [12, 1, 1] -> !transform.any_param
    %l = transform.graft.gpu.map_forall_to_blocks %t generate_gpu_launch params(grid_dims = %p)
      : (!op, !transform.any_param) -> !op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @existing_launch
// CHECK: gpu.launch blocks({{.*}}) in (%{{.*}} = %c120,
// CHECK-NOT: scf.
// CHECK: gpu.terminator
func.func @existing_launch(%a: memref<2x3x4x5xi32>, %x: i32) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.forall (%i, %j, %k, %l) in (2, 3, 4, 5) {
      memref.store %x, %a[%i, %j, %k, %l] : memref<2x3x4x5xi32>
    } {mapping = [#gpu.block<linear_dim_3>, #gpu.block<linear_dim_2>,
                  #gpu.block<linear_dim_1>, #gpu.block<linear_dim_0>]}
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    %l = transform.graft.gpu.map_forall_to_blocks %t : (!op) -> !op
    transform.yield
  }
}

// -----

// The grid reaches the third enabled block, and only enabled ones work.
// CHECK-LABEL: func @masked
// CHECK: gpu.launch blocks({{.*}}) in (%{{.*}} = %c6,
// CHECK: math.ctpop
// CHECK: arith.cmpi ult, %{{.*}}, %c3
// CHECK: scf.if
func.func @masked(%a: memref<3xi32>, %x: i32) {
  scf.forall (%i) in (3) {
    memref.store %x, %a[%i] : memref<3xi32>
  } {mapping = [#gpu.block<linear_dim_0>, #gpu.mask<0xaa>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %l = transform.graft.gpu.map_forall_to_blocks %t generate_gpu_launch : (!op) -> !op
    transform.yield
  }
}
