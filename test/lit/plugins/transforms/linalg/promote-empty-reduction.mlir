// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t
// RUN: graft-opt %s --test-transform-dialect-erase-schedule | %{run} > %t.before
// RUN: %{run} < %t | diff %t.before -

// The body ignores its init, but may never run.
// CHECK-LABEL: func @last
// CHECK: linalg.copy
// CHECK-NEXT: linalg.generic
func.func @last(%a: memref<2x?xi32>, %b: memref<4xi32>) {
  %v = memref.subview %b[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]}
      ins(%a : memref<2x?xi32>) outs(%v : memref<2xi32, strided<[1]>>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  }
  return
}

memref.global "private" @g : memref<4xi32> = dense<[2, 5, 8, 11]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %none = memref.alloc(%c0) : memref<2x?xi32>
  %g = memref.get_global @g : memref<4xi32>
  call @last(%none, %g) : (memref<2x?xi32>, memref<4xi32>) -> ()
  %vg = vector.transfer_read %g[%c0], %pad : memref<4xi32>, vector<4xi32>
  vector.print %vg : vector<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %0 = transform.graft.structured.promote %t : (!op) -> !op
    transform.yield
  }
}
