// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// CHECK-LABEL: func @slice
// CHECK-NOT: scf.if
// CHECK: tensor.extract_slice
// CHECK-NEXT: scf.for
// CHECK: }
// CHECK-NEXT: tensor.insert_slice
func.func @slice(%a: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %a) -> tensor<8xi32> {
    %half = tensor.extract_slice %t[4] [4] [1] : tensor<8xi32> to tensor<4xi32>
    %twice = linalg.add ins(%half, %half : tensor<4xi32>, tensor<4xi32>)
                        outs(%half : tensor<4xi32>) -> tensor<4xi32>
    %next = tensor.insert_slice %twice into %t[4] [4] [1] : tensor<4xi32> into tensor<8xi32>
    scf.yield %next : tensor<8xi32>
  } {target}
  return %r : tensor<8xi32>
}

// The last lane is padding in each iteration, and the start may be out of bounds if there is none.
// CHECK-LABEL: func @padded
// CHECK: scf.if
// CHECK: vector.transfer_read
// CHECK-NEXT: scf.for
// CHECK: arith.select
// CHECK: }
// CHECK-NEXT: vector.transfer_write
func.func @padded(%a: tensor<3xi32>, %at: index, %n: index) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %a) -> tensor<3xi32> {
    %v = vector.transfer_read %t[%at], %nine : tensor<3xi32>, vector<4xi32>
    vector.print %v : vector<4xi32>
    %twice = arith.addi %v, %v : vector<4xi32>
    %next = vector.transfer_write %twice, %t[%at] : vector<4xi32>, tensor<3xi32>
    scf.yield %next : tensor<3xi32>
  } {target}
  return %r : tensor<3xi32>
}

// One is written transposed, and the other is read after it is written.
// CHECK-LABEL: func @kept
// CHECK: scf.for
// CHECK-NEXT: vector.transfer_read
// CHECK-NEXT: vector.transfer_write
// CHECK-NEXT: vector.transfer_write
// CHECK-NEXT: vector.transfer_read
!square = tensor<2x2xi32>
func.func @kept(%a: !square, %zero: i32) -> !square {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %wide = tensor.empty() : tensor<4x2xi32>
  %r:2 = scf.for %i = %c0 to %c2 step %c2 iter_args(%t = %a, %u = %wide) -> (!square, tensor<4x2xi32>) {
    %v = vector.transfer_read %t[%c0, %c0], %zero : !square, vector<2x2xi32>
    %turned = vector.transfer_write %v, %t[%c0, %c0]
      {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<2x2xi32>, !square
    %written = vector.transfer_write %v, %u[%c0, %c0] : vector<2x2xi32>, tensor<4x2xi32>
    %w = vector.transfer_read %written[%c0, %c0], %zero : tensor<4x2xi32>, vector<2x2xi32>
    %next = vector.transfer_write %w, %written[%c2, %c0] : vector<2x2xi32>, tensor<4x2xi32>
    scf.yield %turned, %next : !square, tensor<4x2xi32>
  } {target}
  return %r#0 : !square
}

// CHECK-LABEL: func @after_an_assertion
// CHECK: cf.assert
// CHECK-NEXT: vector.transfer_read
func.func @after_an_assertion(%a: tensor<4xi32>, %at: index, %x: i32, %is_safe: i1) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%t = %a) -> tensor<4xi32> {
    cf.assert %is_safe, "unsafe"
    %v = vector.transfer_read %t[%at], %x {in_bounds = [true]} : tensor<4xi32>, vector<1xi32>
    %w = arith.addi %v, %v : vector<1xi32>
    %next = vector.transfer_write %w, %t[%at] {in_bounds = [true]} : vector<1xi32>, tensor<4xi32>
    scf.yield %next : tensor<4xi32>
  } {target}
  return %r : tensor<4xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %far = arith.constant -100000000000 : index
  %a = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  // OUT: ( 1, 2, 3, 9 )
  // OUT-NEXT: ( 2, 4, 6, 9 )
  %b = call @padded(%a, %c0, %c2) : (tensor<3xi32>, index, index) -> tensor<3xi32>
  %c = call @padded(%b, %far, %c0) : (tensor<3xi32>, index, index) -> tensor<3xi32>
  // OUT-NEXT: 12
  %last = tensor.extract %c[%c2] : tensor<3xi32>
  vector.print %last : i32
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.loop.hoist_loop_invariant_subsets %t : !op
    transform.yield
  }
}
