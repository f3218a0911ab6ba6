// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --match-full-lines
// RUN: %{stock-memref} %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --match-full-lines

// Every view must follow the buffer to the copy of its iteration.
// CHECK: 253
// CHECK-NEXT: 254
// CHECK-NEXT: 255
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %from = arith.constant -3 : i8
  %to = arith.constant 0 : i8
  %step = arith.constant 1 : i8
  %b = memref.alloc() : memref<8xi32>
  scf.for %i = %from to %to step %step : i8 {
    %x = arith.extui %i : i8 to i32
    %v = vector.broadcast %x : i32 to vector<8xi32>
    vector.transfer_write %v, %b[%c0] : vector<8xi32>, memref<8xi32>
    %rows = memref.expand_shape %b [[0, 1]] output_shape [2, 4] : memref<8xi32> into memref<2x4xi32>
    %flat = memref.collapse_shape %rows [[0, 1]] : memref<2x4xi32> into memref<8xi32>
    %any = memref.cast %flat : memref<8xi32> to memref<?xi32>
    %part = memref.subview %any[2] [4] [1] : memref<?xi32> to memref<4xi32, strided<[1], offset: 2>>
    %y = memref.load %part[%c1] : memref<4xi32, strided<[1], offset: 2>>
    %columns = memref.transpose %rows (i, j) -> (j, i) : memref<2x4xi32> to memref<4x2xi32, strided<[1, 4]>>
    %z = memref.load %columns[%c1, %c1] : memref<4x2xi32, strided<[1, 4]>>
    %both = arith.andi %y, %z : i32
    vector.print %both : i32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !transform.op<"memref.alloc">
    %new = transform.graft.memref.multibuffer %t {factor = 2} : (!transform.op<"memref.alloc">) -> !op
    transform.yield
  }
}
