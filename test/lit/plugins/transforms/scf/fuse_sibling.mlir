// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

!row = memref<2xi32, strided<[1], offset: ?>>

// The later loop reads the tile that the earlier wrote, so its body stays behind.
// CHECK-LABEL: func @main
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: linalg.fill
// CHECK-NOT: scf.for
// CHECK: vector.print
func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %a = memref.alloca() : memref<6xi32>
  %nine = arith.constant 9 : i32
  scf.for %i = %c0 to %c4 step %c2 {
    %tile = memref.subview %a[%i] [2] [1] : memref<6xi32> to !row
    %x = arith.index_cast %i : index to i32
    linalg.fill ins(%x : i32) outs(%tile : !row)
  } {source}
  // Neither loop reaches this element.
  memref.store %nine, %a[%c4] : memref<6xi32>
  // OUT: ( 0, 0 )
  // OUT-NEXT: ( 2, 2 )
  scf.for %i = %c0 to %c4 step %c2 {
    %pair = vector.load %a[%i] : memref<6xi32>, vector<2xi32>
    vector.print %pair : vector<2xi32>
  } {target}
  return
}

// CHECK-LABEL: func @tensors
// CHECK: scf.forall
// CHECK-NEXT: scf.forall.in_parallel
// CHECK-COUNT-2: tensor.parallel_insert_slice
func.func @tensors(%a: tensor<4xi32>, %x: tensor<1xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %r = scf.forall (%i) in (4) shared_outs(%out = %a) -> tensor<4xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %x into %out[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  %s = scf.forall (%i) in (4) shared_outs(%out = %a) -> tensor<4xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %x into %out[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %r, %s : tensor<4xi32>, tensor<4xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    %fused = transform.loop.fuse_sibling %t into %source : (!op, !op) -> !op
    %foralls = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    %first, %second = transform.split_handle %foralls : (!op) -> (!op, !op)
    %both = transform.loop.fuse_sibling %first into %second : (!op, !op) -> !op
    transform.yield
  }
}
