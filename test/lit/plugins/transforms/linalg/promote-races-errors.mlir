// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

!part = memref<4xi32, strided<[1], offset: ?>>
gpu.module @kernels {
  gpu.func @f(%a: memref<8x4xi32>, %x: i32) kernel {
    %i = gpu.thread_id x
    // expected-note @below {{the op that tells the threads apart}}
    %v = memref.subview %a[%i, 0] [1, 4] [1, 1] : memref<8x4xi32> to !part
    // expected-note @below {{when applied to this op}}
    linalg.fill ins(%x : i32) outs(%v : !part)
    gpu.return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected workgroup memory for an op that the threads of a block run together}}
    %0 = transform.graft.structured.promote %t {mapping = [#gpu.memory_space<workgroup>]} : (!op) -> !op
    transform.yield
  }
}

// -----

!part = memref<4xi32, strided<[1], offset: ?>>
func.func @f(%a: memref<8x4xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  // expected-note @below {{the op that tells the threads apart}}
  scf.parallel (%i) = (%c0) to (%c3) step (%c1) {
    %v = memref.subview %a[%i, 0] [1, 4] [1, 1] : memref<8x4xi32> to !part
    // expected-note @below {{when applied to this op}}
    linalg.fill ins(%x : i32) outs(%v : !part)
  } {mapping = [#gpu.loop_dim_map<processor = thread_x, map = (d) -> (d), bound = (d) -> (d)>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected workgroup memory for an op that the threads of a block run together}}
    %0 = transform.graft.structured.promote %t {use_alloca, memory_space = 3} : (!op) -> !op
    transform.yield
  }
}

// -----

gpu.module @kernels {
  gpu.func @f(%a: memref<2xi32>) kernel {
    %own = memref.alloca() : memref<4xi32>
    %v = memref.subview %own[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
    // expected-note @below {{when applied to this op}}
    linalg.generic {iterator_types = ["parallel"], indexing_maps = [
        affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
        ins(%a : memref<2xi32>) outs(%v : memref<2xi32, strided<[1]>>) {
    ^bb0(%x: i32, %old: i32):
      %s = arith.addi %x, %old : i32
      linalg.yield %s : i32
    }
    gpu.return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected an init that the threads of a block share, got operand #1, which each updates for itself}}
    %0 = transform.graft.structured.promote %t {mapping = [#gpu.memory_space<workgroup>]} : (!op) -> !op
    transform.yield
  }
}

// -----

!part = memref<3xi32, strided<[1], offset: ?>>
func.func @f(%a: memref<2xi32>, %b: memref<4xi32>) {
  scf.forall (%t) in (2) {
    %v = memref.subview %b[%t] [3] [1] : memref<4xi32> to !part
    // expected-note @below {{when applied to this op}}
    linalg.generic {iterator_types = ["parallel"], indexing_maps = [
        affine_map<(i) -> (i)>, affine_map<(i) -> (i * 2)>]}
        ins(%a : memref<2xi32>) outs(%v : !part) {
    ^bb0(%x: i32, %old: i32):
      linalg.yield %x : i32
    }
  } {mapping = [#gpu.thread<x>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{whose copy back may undo what other threads write between its elements}}
    %0 = transform.graft.structured.promote %t {mapping = [#gpu.memory_space<private>]} : (!op) -> !op
    transform.yield
  }
}
