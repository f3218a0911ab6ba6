// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: func @matmul(
// CHECK-COUNT-3: scf.for
// CHECK: memref.store
// CHECK-COUNT-3: } {loop}
// OUT: ( ( 19, -8 ), ( 24, 0 ) )
func.func @matmul() {
  %i0 = arith.constant 0 : index
  %a = memref.alloc() : memref<2x3xi32>
  %a0 = arith.constant dense<[[-3, 1, -1], [-2, 5, 3]]> : vector<2x3xi32>
  vector.transfer_write %a0, %a[%i0, %i0] : vector<2x3xi32>, memref<2x3xi32>
  %b = memref.alloc() : memref<3x2xi32>
  %b0 = arith.constant dense<[[-4, 3], [3, 1], [1, 1]]> : vector<3x2xi32>
  vector.transfer_write %b0, %b[%i0, %i0] : vector<3x2xi32>, memref<3x2xi32>
  %c = memref.alloc() : memref<2x2xi32>
  %c0 = arith.constant dense<[[5, 1], [-2, -2]]> : vector<2x2xi32>
  vector.transfer_write %c0, %c[%i0, %i0] : vector<2x2xi32>, memref<2x2xi32>
  linalg.matmul {matmul} ins(%a, %b : memref<2x3xi32>, memref<3x2xi32>) outs(%c : memref<2x2xi32>)
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %c[%i0, %i0], %pad : memref<2x2xi32>, vector<2x2xi32>
  vector.print %out : vector<2x2xi32>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @matmul() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.structured.match attributes {matmul} in %root : (!op) -> !op
    %loops = transform.graft.structured.convert_to_loops %matmul : (!op) -> !op
    transform.annotate %loops "loop" : !op
    transform.yield
  }
}
