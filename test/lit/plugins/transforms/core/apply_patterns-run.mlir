// RUN: %{run} < %s | FileCheck %s --match-full-lines
// RUN: graft-opt %s --graft-interpreter | %{run} | FileCheck %s --match-full-lines

// Each function prints the same before and after a set of patterns that MLIR gets wrong on it.

!buffer = memref<?x?xi32>

func.func @input_is_init(%a: tensor<2x2xi32>, %b: tensor<2xi32>) attributes {erase} {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%a, %b : tensor<2x2xi32>, tensor<2xi32>) outs(%b : tensor<2xi32>) {
  ^bb0(%x: i32, %y: i32, %sum: i32):
    %product = arith.muli %x, %y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> tensor<2xi32>
  %c0 = arith.constant 0 : index
  %first = tensor.extract %r[%c0] : tensor<2xi32>
  vector.print %first : i32
  return
}

func.func @row(%m: !buffer, %i: index) attributes {drop} {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %nines = arith.constant dense<9> : vector<1x2xi32>
  vector.transfer_write %nines, %m[%i, %c0] : vector<1x2xi32>, !buffer
  %v = vector.transfer_read %m[%i, %c0], %pad : !buffer, vector<1x2xi32>
  vector.print %v : vector<1x2xi32>
  return
}

func.func @tile(%m: !buffer, %i: index, %j: index) attributes {split} {
  %pad = arith.constant -1 : i32
  %v = vector.transfer_read %m[%i, %j], %pad : !buffer, vector<2x2xi32>
  vector.print %v : vector<2x2xi32>
  %line = vector.transfer_read %m[%i, %j], %pad : !buffer, vector<2xi32>
  vector.print %line : vector<2xi32>
  %new = arith.constant dense<[[10, 20], [30, 40]]> : vector<2x2xi32>
  vector.transfer_write %new, %m[%i, %j] : vector<2x2xi32>, !buffer
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index

  // CHECK: 8
  %a = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %b = arith.constant dense<2> : tensor<2xi32>
  call @input_is_init(%a, %b) : (tensor<2x2xi32>, tensor<2xi32>) -> ()

  %all = memref.alloc() : memref<3x2xi32>
  %start = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : vector<3x2xi32>
  vector.transfer_write %start, %all[%c0, %c0] : vector<3x2xi32>, memref<3x2xi32>
  %top = memref.reinterpret_cast %all to offset: [0], sizes: [2, 2], strides: [2, 1]
    : memref<3x2xi32> to memref<2x2xi32>
  %m = memref.cast %top : memref<2x2xi32> to !buffer

  // CHECK-NEXT: ( ( -1, -1 ) )
  call @row(%m, %c2) : (!buffer, index) -> ()
  // CHECK-NEXT: ( ( -1, -1 ), ( -1, -1 ) )
  // CHECK-NEXT: ( -1, -1 )
  call @tile(%m, %c0, %c5) : (!buffer, index, index) -> ()
  // CHECK-NEXT: ( ( 4, -1 ), ( -1, -1 ) )
  // CHECK-NEXT: ( 4, -1 )
  call @tile(%m, %c1, %c1) : (!buffer, index, index) -> ()

  // CHECK-NEXT: ( ( 1, 2 ), ( 3, 10 ), ( 5, 6 ) )
  %pad = arith.constant 0 : i32
  %end = vector.transfer_read %all[%c0, %c0], %pad : memref<3x2xi32>, vector<3x2xi32>
  vector.print %end : vector<3x2xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %erase = transform.structured.match attributes {erase} in %root : (!op) -> !op
    transform.apply_patterns to %erase {
      transform.apply_patterns.linalg.erase_unnecessary_inputs
    } : !op
    %drop = transform.structured.match attributes {drop} in %root : (!op) -> !op
    transform.apply_patterns to %drop {
      transform.apply_patterns.vector.cast_away_vector_leading_one_dim
    } : !op
    %split = transform.structured.match attributes {split} in %root : (!op) -> !op
    transform.apply_patterns to %split {
      transform.apply_patterns.vector.split_transfer_full_partial split_transfer_strategy = "linalg-copy"
    } : !op
    transform.yield
  }
}
