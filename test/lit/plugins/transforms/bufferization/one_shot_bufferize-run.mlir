// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --match-full-lines
// RUN: %{stock-bufferization} %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --match-full-lines

// Each op writes a part of a constant, so it needs a copy with the other elements.

func.func @print(%t: tensor<2x2xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0, %c0], %pad : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %v : vector<2x2xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %t = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>

  // CHECK: ( ( 9, 2 ), ( 3, 9 ) )
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      outs(%t : tensor<2x2xi32>) {
  ^bb0(%old: i32):
    linalg.yield %nine : i32
  } -> tensor<2x2xi32>
  call @print(%diagonal) : (tensor<2x2xi32>) -> ()

  // CHECK: ( ( 1, 2 ), ( 3, 4 ) )
  %none = tensor.empty() : tensor<0xi32>
  %untouched = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%none : tensor<0xi32>) outs(%t : tensor<2x2xi32>) {
  ^bb0(%in: i32, %old: i32):
    linalg.yield %in : i32
  } -> tensor<2x2xi32>
  call @print(%untouched) : (tensor<2x2xi32>) -> ()

  // CHECK: ( ( 9, 9 ), ( 3, 4 ) )
  %row = vector.broadcast %nine : i32 to vector<2xi32>
  %one_row = vector.transfer_write %row, %t[%c0, %c0] : vector<2xi32>, tensor<2x2xi32>
  call @print(%one_row) : (tensor<2x2xi32>) -> ()

  // CHECK: ( ( 9, 2 ), ( 3, 4 ) )
  %all = vector.broadcast %nine : i32 to vector<2x2xi32>
  %mask = vector.create_mask %c1, %c1 : vector<2x2xi1>
  %by_operand = vector.transfer_write %all, %t[%c0, %c0], %mask : vector<2x2xi32>, tensor<2x2xi32>
  call @print(%by_operand) : (tensor<2x2xi32>) -> ()

  // CHECK: ( ( 9, 2 ), ( 3, 4 ) )
  %by_region = vector.mask %mask {
    vector.transfer_write %all, %t[%c0, %c0] : vector<2x2xi32>, tensor<2x2xi32>
  } : vector<2x2xi1> -> tensor<2x2xi32>
  call @print(%by_region) : (tensor<2x2xi32>) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %b = transform.graft.bufferization.one_shot_bufferize %root {bufferize_function_boundaries = true} : (!op) -> !op
    transform.yield
  }
}
