// RUN: graft-opt %s --transform-interpreter --canonicalize --cse | FileCheck %s
// RUN: %{stock-linalg} %s --transform-interpreter --canonicalize --cse | FileCheck %s

// What a reduction takes into its kernel. The ops that it leaves stay as they are.

!op = !transform.any_op

// CHECK-LABEL: func.func @both(
// CHECK-NOT: memref.alloc
// CHECK-NOT: linalg.
// CHECK: %[[SUM:.+]] = scf.for {{.*}} iter_args(%{{.+}} = %arg1)
// CHECK: %[[EXP:.+]] = math.exp %[[SUM]]
// CHECK-NEXT: memref.store %[[EXP]], %arg2
// CHECK-NOT: linalg.
// CHECK-NOT: memref.dealloc
func.func @both(%a: memref<8x4xf32>, %x: f32, %r: memref<8xf32>) {
  %s = memref.alloc() : memref<8xf32>
  linalg.fill ins(%x : f32) outs(%s : memref<8xf32>)
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  linalg.exp ins(%s : memref<8xf32>) outs(%r : memref<8xf32>)
  memref.dealloc %s : memref<8xf32>
  return
}

// CHECK-LABEL: func.func @init_is_an_argument(
// CHECK: %[[SUM:.+]] = scf.for
// CHECK: memref.store %[[SUM]], %arg1
// CHECK: math.exp %[[SUM]]
func.func @init_is_an_argument(%a: memref<8x4xf32>, %s: memref<8xf32>, %r: memref<8xf32>) {
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  linalg.exp ins(%s : memref<8xf32>) outs(%r : memref<8xf32>)
  return
}

// CHECK-LABEL: func.func @init_is_read_later(
// CHECK: %[[INIT:.+]] = memref.alloc
// CHECK: %[[SUM:.+]] = scf.for
// CHECK: memref.store %[[SUM]], %[[INIT]]
// CHECK: math.exp %[[SUM]]
// CHECK: linalg.log ins(%[[INIT]]
func.func @init_is_read_later(%a: memref<8x4xf32>, %x: f32, %r: memref<8xf32>, %t: memref<8xf32>) {
  %s = memref.alloc() : memref<8xf32>
  linalg.fill ins(%x : f32) outs(%s : memref<8xf32>)
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  linalg.exp ins(%s : memref<8xf32>) outs(%r : memref<8xf32>)
  linalg.log ins(%s : memref<8xf32>) outs(%t : memref<8xf32>)
  return
}

// CHECK-LABEL: func.func @init_is_read_by_the_next_iteration(
// CHECK: %[[INIT:.+]] = memref.alloc
// CHECK: memref.store %{{.+}}, %[[INIT]]
// CHECK: math.exp
func.func @init_is_read_by_the_next_iteration(%a: memref<8x4xf32>, %r: memref<8xf32>, %n: index) {
  %s = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to %n {
    linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
    linalg.exp ins(%s : memref<8xf32>) outs(%r : memref<8xf32>)
  }
  return
}

// CHECK-LABEL: func.func @epilogue_in_place(
// CHECK: scf.for
// CHECK-NOT: memref.store
// CHECK: %[[EXP:.+]] = math.exp
// CHECK-NEXT: memref.store %[[EXP]], %arg1
func.func @epilogue_in_place(%a: memref<8x4xf32>, %s: memref<8xf32>) {
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  linalg.exp ins(%s : memref<8xf32>) outs(%s : memref<8xf32>)
  return
}

// CHECK-LABEL: func.func @epilogue_overwrites_the_input(
// CHECK: gpu.terminator
// CHECK: linalg.exp
func.func @epilogue_overwrites_the_input(%a: memref<8x4xf32>, %s: memref<8xf32>) {
  %r = memref.reinterpret_cast %a to offset: [0], sizes: [8], strides: [1] : memref<8x4xf32> to memref<8xf32>
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  linalg.exp ins(%s : memref<8xf32>) outs(%r : memref<8xf32>)
  return
}

// CHECK-LABEL: func.func @epilogue_reads_a_view_of_the_init(
// CHECK: gpu.terminator
// CHECK: linalg.exp
func.func @epilogue_reads_a_view_of_the_init(%a: memref<8x4xf32>, %s: memref<8xf32>, %r: memref<2x4xf32>) {
  %v = memref.expand_shape %s [[0, 1]] output_shape [2, 4] : memref<8xf32> into memref<2x4xf32>
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  linalg.exp ins(%v : memref<2x4xf32>) outs(%r : memref<2x4xf32>)
  return
}

// CHECK-LABEL: func.func @epilogue_broadcasts(
// CHECK: gpu.terminator
// CHECK: linalg.broadcast
func.func @epilogue_broadcasts(%a: memref<8x4xf32>, %s: memref<8xf32>, %r: memref<8x2xf32>) {
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  linalg.broadcast ins(%s : memref<8xf32>) outs(%r : memref<8x2xf32>) dimensions = [1]
  return
}

// CHECK-LABEL: func.func @write_between(
// CHECK: linalg.fill
// CHECK: gpu.terminator
// CHECK: linalg.exp
func.func @write_between(%a: memref<8x4xf32>, %x: f32, %s: memref<8xf32>, %r: memref<8xf32>, %i: index) {
  linalg.fill ins(%x : f32) outs(%s : memref<8xf32>)
  memref.store %x, %s[%i] : memref<8xf32>
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  memref.store %x, %s[%i] : memref<8xf32>
  linalg.exp ins(%s : memref<8xf32>) outs(%r : memref<8xf32>)
  return
}

// CHECK-LABEL: func.func @prologue_reads_the_init(
// CHECK: linalg.exp
// CHECK: gpu.launch
func.func @prologue_reads_the_init(%a: memref<8x4xf32>, %s: memref<8xf32>) {
  linalg.exp ins(%s : memref<8xf32>) outs(%s : memref<8xf32>)
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  return
}

// CHECK-LABEL: func.func @init_may_be_the_input(
// CHECK: linalg.fill
// CHECK: scf.for
// CHECK-NOT: iter_args
// CHECK: memref.store
// CHECK: gpu.terminator
func.func @init_may_be_the_input(%a: memref<8x4xf32>, %x: f32, %p: memref<8xf32>, %c: i1) {
  %q = memref.reinterpret_cast %a to offset: [0], sizes: [8], strides: [1] : memref<8x4xf32> to memref<8xf32>
  %s = arith.select %c, %p, %q : memref<8xf32>
  linalg.fill ins(%x : f32) outs(%s : memref<8xf32>)
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%s : memref<8xf32>) dimensions = [1]
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.graft.kernel.launch_threads %op : (!op) -> !op
    transform.yield
  }
}
