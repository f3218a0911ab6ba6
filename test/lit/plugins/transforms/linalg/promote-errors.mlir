// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op on buffers, got one on tensors}}
    %0 = transform.graft.structured.promote %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<3xi32>) {
  // expected-note @below {{when applied to this op}}
  linalg.copy ins(%a : memref<3xi32>) outs(%a : memref<3xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a 'memref.subview' among the operands to promote, got none}}
    %0 = transform.graft.structured.promote %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xi32>, %x: i32, %n: index) {
  %v = memref.subview %a[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  // expected-note @below {{when applied to this op}}
  linalg.fill ins(%x : i32) outs(%v : memref<4xi32, strided<[1]>>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected the operands_to_promote to be from 0 to 1, got 2}}
    %0 = transform.graft.structured.promote %t {operands_to_promote = [2]} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xi32>, %x: i32, %n: index) {
  %v = memref.subview %a[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  // expected-note @below {{when applied to this op}}
  linalg.fill ins(%x : i32) outs(%v : memref<4xi32, strided<[1]>>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected an alignment that is a power of two, got 3}}
    %0 = transform.graft.structured.promote %t {alignment = 3} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xi32>, %x: i32, %n: index) {
  %v = memref.subview %a[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  // expected-note @below {{when applied to this op}}
  linalg.fill ins(%x : i32) outs(%v : memref<4xi32, strided<[1]>>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected a memory space, got 1.500000e+00 : f32}}
    %0 = transform.graft.structured.promote %t {memory_space = 1.5 : f32} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xi32>, %x: i32, %n: index) {
  %v = memref.subview %a[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  // expected-note @below {{when applied to this op}}
  linalg.fill ins(%x : i32) outs(%v : memref<4xi32, strided<[1]>>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected a mapping of one workgroup or private memory space, got [#gpu.thread<x>]}}
    %0 = transform.graft.structured.promote %t {mapping = [#gpu.thread<x>]} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xi32>, %x: i32, %n: index) {
  %v = memref.subview %a[0] [%n] [1] : memref<8xi32> to memref<?xi32, strided<[1]>>
  // expected-note @below {{when applied to this op}}
  linalg.fill ins(%x : i32) outs(%v : memref<?xi32, strided<[1]>>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be promoted to buffers of static sizes, got 'linalg.fill'}}
    %0 = transform.graft.structured.promote %t {mapping = [#gpu.memory_space<private>]} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xindex>, %x: index, %n: index) {
  %v = memref.subview %a[0] [4] [1] : memref<8xindex> to memref<4xindex, strided<[1]>>
  // expected-note @below {{when applied to this op}}
  linalg.fill ins(%x : index) outs(%v : memref<4xindex, strided<[1]>>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected a full tile of integers, floats or complex numbers, got one of 'index'}}
    %0 = transform.graft.structured.promote %t {use_full_tiles_by_default} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xi24>, %x: i24, %n: index) {
  %v = memref.subview %a[0] [4] [1] : memref<8xi24> to memref<4xi24, strided<[1]>>
  // expected-note @below {{when applied to this op}}
  linalg.fill ins(%x : i24) outs(%v : memref<4xi24, strided<[1]>>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected elements that pack into bytes, got 'i24'}}
    %0 = transform.graft.structured.promote %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xi32>) {
  %u = memref.subview %a[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  %w = memref.subview %a[1] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 1>>
  // expected-note @below {{when applied to this op}}
  linalg.copy ins(%u : memref<4xi32, strided<[1]>>) outs(%w : memref<4xi32, strided<[1], offset: 1>>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected buffers that do not overlap, got operands #0 and #1}}
    %0 = transform.graft.structured.promote %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xi32>, %i: index) {
  %u = memref.subview %a[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  // expected-note @below {{when applied to this op}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      outs(%u : memref<4xi32, strided<[1]>>) {
  ^bb0(%acc: i32):
    %v = memref.load %a[%i] : memref<8xi32>
    linalg.yield %v : i32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected a body that leaves promoted operand #0 alone, got one with 'memref.load'}}
    %0 = transform.graft.structured.promote %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xi32>, %b: memref<?xi32>, %i: index) {
  %n = affine.min affine_map<(i) -> (i, 4)>(%i)
  %u = memref.subview %a[0] [%n] [1] : memref<8xi32> to memref<?xi32, strided<[1]>>
  // expected-note @below {{when applied to this op}}
  linalg.copy ins(%u : memref<?xi32, strided<[1]>>) outs(%b : memref<?xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected operand #1 to have a full tile of 4 too, got one that may be smaller}}
    %0 = transform.graft.structured.promote %t {use_full_tiles_by_default} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8xi32>, %b: memref<i32>, %i: index) {
  %n = affine.min affine_map<(i) -> (i, 4)>(%i)
  %u = memref.subview %a[0] [%n] [1] : memref<8xi32> to memref<?xi32, strided<[1]>>
  // expected-note @below {{when applied to this op}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      ins(%u : memref<?xi32, strided<[1]>>) outs(%b : memref<i32>) {
  ^bb0(%x: i32, %acc: i32):
    %v = arith.muli %acc, %x : i32
    linalg.yield %v : i32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected padding that is neutral along loop 0, got values that may change init #0}}
    %0 = transform.graft.structured.promote %t {use_full_tiles_by_default} : (!op) -> !op
    transform.yield
  }
}

// -----

!part = memref<4xi32, strided<[1], offset: ?>>
func.func @f(%a: memref<8x4xi32>, %x: i32) {
  // expected-note @below {{the op that tells the threads apart}}
  scf.forall (%i) in (8) {
    %v = memref.subview %a[%i, 0] [1, 4] [1, 1] : memref<8x4xi32> to !part
    // expected-note @below {{when applied to this op}}
    linalg.fill ins(%x : i32) outs(%v : !part)
  } {mapping = [#gpu.thread<x>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected workgroup memory for an op that the threads of a block run together}}
    %l = transform.graft.structured.promote %t {mapping = [#gpu.memory_space<workgroup>]} : (!op) -> !op
    transform.yield
  }
}

// -----

!part = memref<4xi32, strided<[1], offset: ?>>
func.func @f(%a: memref<8x4xi32>, %x: i32) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    // expected-note @below {{the op that tells the threads apart}}
    %v = memref.subview %a[%i, 0] [1, 4] [1, 1] : memref<8x4xi32> to !part
    // expected-note @below {{when applied to this op}}
    linalg.fill ins(%x : i32) outs(%v : !part)
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected workgroup memory for an op that the threads of a block run together}}
    %l = transform.graft.structured.promote %t {use_alloca, memory_space = 3} : (!op) -> !op
    transform.yield
  }
}
