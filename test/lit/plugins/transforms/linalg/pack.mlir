// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt %t --transform-preload-library=transform-library-paths=%S/Inputs/lower-layouts.mlir \
// RUN:   --transform-interpreter | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: func @matmul(
// CHECK: linalg.pack {{.*}} padding_value({{.*}}) inner_dims_pos = [0, 1] inner_tiles = [3, 2]
// CHECK: ["parallel", "parallel", "reduction", "parallel", "reduction"]
// CHECK-NOT: scf.if
// CHECK: linalg.unpack
// OUT: ( ( 19, -8 ), ( 24, 0 ) )
func.func @matmul() {
  %i0 = arith.constant 0 : index
  %a0 = arith.constant dense<[[-3, 1, -1], [-2, 5, 3]]> : tensor<2x3xi32>
  %a = tensor.cast %a0 : tensor<2x3xi32> to tensor<?x3xi32>
  %b = arith.constant dense<[[-4, 3], [3, 1], [1, 1]]> : tensor<3x2xi32>
  %c0 = arith.constant dense<[[5, 1], [-2, -2]]> : tensor<2x2xi32>
  %c = tensor.cast %c0 : tensor<2x2xi32> to tensor<?x2xi32>
  %r = linalg.matmul {matmul} ins(%a, %b : tensor<?x3xi32>, tensor<3x2xi32>)
      outs(%c : tensor<?x2xi32>) -> tensor<?x2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0], %pad : tensor<?x2xi32>, vector<2x2xi32>
  vector.print %out : vector<2x2xi32>
  return
}

// A product is padded with ones.
// CHECK-LABEL: func @product(
// CHECK: %[[ONE:.*]] = arith.constant 1 : i32
// CHECK: padding_value(%[[ONE]] : i32)
// CHECK-NOT: scf.if
// OUT-NEXT: ( -8, 240 )
func.func @product() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[-1, -2, -4], [-4, -4, 5]]> : tensor<2x3xi32>
  %b = arith.constant dense<[1, 3]> : tensor<2xi32>
  %r = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x3xi32>) outs(%b : tensor<2xi32>) attrs = {product} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.muli %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0], %pad : tensor<2xi32>, vector<2xi32>
  vector.print %out : vector<2xi32>
  return
}

// So is a divisor.
// CHECK-LABEL: func @divisor(
// CHECK: arith.constant 1 : i32
// CHECK-NOT: scf.if
// OUT-NEXT: ( 1, 1, 0 )
func.func @divisor() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[-2, 3, 3]> : tensor<3xi32>
  %b = arith.constant dense<[-2, 3, -4]> : tensor<3xi32>
  %c = arith.constant dense<[3, -3, -4]> : tensor<3xi32>
  %r = linalg.div {divisor} ins(%a, %b : tensor<3xi32>, tensor<3xi32>) outs(%c : tensor<3xi32>)
      -> tensor<3xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0], %pad : tensor<3xi32>, vector<3xi32>
  vector.print %out : vector<3xi32>
  return
}

// No value is neutral here, so the body skips the padding.
// CHECK-LABEL: func @indexed(
// CHECK: (s0 * 2 + s1)
// CHECK: scf.if
// OUT-NEXT: ( -2, 4 )
func.func @indexed() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[5, -4, -2], [2, -2, -1]]> : tensor<2x3xi32>
  %b = arith.constant dense<[-4, 2]> : tensor<2xi32>
  %r = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x3xi32>) outs(%b : tensor<2xi32>) attrs = {indexed} {
  ^bb0(%x: i32, %acc: i32):
    %k = linalg.index 1 : index
    %n = arith.index_cast %k : index to i32
    %p = arith.addi %x, %n : i32
    %s = arith.addi %acc, %p : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0], %pad : tensor<2xi32>, vector<2xi32>
  vector.print %out : vector<2xi32>
  return
}

// CHECK-LABEL: func @diagonal(
// CHECK: tensor<3x3xi32> -> tensor<2x2x2x2xi32>
// CHECK: (d0, d1) -> (d0, d0, d1, d1)
// OUT-NEXT: ( 3, 1, -4 )
func.func @diagonal() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[3, -1, -1], [1, 1, -3], [3, 3, -4]]> : tensor<3x3xi32>
  %b = arith.constant dense<[-4, -3, -4]> : tensor<3xi32>
  %r = linalg.generic {iterator_types = ["parallel"],
      indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<3x3xi32>) outs(%b : tensor<3xi32>) attrs = {diagonal} {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<3xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0], %pad : tensor<3xi32>, vector<3xi32>
  vector.print %out : vector<3xi32>
  return
}

// An init that is not packed again is not unpacked.
// CHECK-LABEL: func @packed_init(
// CHECK-NOT: linalg.unpack
// OUT-NEXT: ( ( -3, 6 ), ( 0, -7 ) )
func.func @packed_init() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[[1, -1], [5, 2]], [[-4, 1], [-2, -3]]]> : tensor<2x2x2xi32>
  %b = arith.constant dense<[-3, -1, 3, -2]> : tensor<4xi32>
  %c = arith.constant dense<[[3, -4], [5, -3]]> : tensor<2x2xi32>
  %p = linalg.pack %b inner_dims_pos = [0] inner_tiles = [2] into %c : tensor<4xi32>
      -> tensor<2x2xi32>
  %r = linalg.reduce { arith.addi } ins(%a : tensor<2x2x2xi32>)
      outs(%p : tensor<2x2xi32>) dimensions = [2] {packed_init}
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0], %pad : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %out : vector<2x2xi32>
  return
}

// CHECK-LABEL: func @complex(
// CHECK: complex.constant [0.0{{.*}}]
// CHECK: linalg.pack
func.func @complex() {
  %a = tensor.empty() : tensor<3xcomplex<f32>>
  %r = linalg.copy {complex} ins(%a : tensor<3xcomplex<f32>>) outs(%a : tensor<3xcomplex<f32>>)
      -> tensor<3xcomplex<f32>>
  return
}

// CHECK-LABEL: func @greedy(
// CHECK: ["reduction", "parallel", "parallel", "reduction", "parallel", "parallel"]
// CHECK-SAME: tensor<1x2x2x2xi32>, tensor<2x1x2x3xi32>
// CHECK: scf.if
// OUT-NEXT: ( ( 5, 8 ), ( 5, 5 ) )
func.func @greedy() {
  %i0 = arith.constant 0 : index
  %a = arith.constant dense<[[-3, -3, 5], [-4, -2, 2]]> : tensor<2x3xi32>
  %b = arith.constant dense<[[-4, -3], [-4, 5], [-1, 3]]> : tensor<3x2xi32>
  %c = arith.constant dense<[[5, -3], [5, -2]]> : tensor<2x2xi32>
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
          affine_map<(m, n, k) -> (m, n)>]}
      ins(%a, %b : tensor<2x3xi32>, tensor<3x2xi32>) outs(%c : tensor<2x2xi32>) attrs = {greedy} {
  ^bb0(%x: i32, %y: i32, %acc: i32):
    %p = arith.addi %x, %y : i32
    %s = arith.maxsi %acc, %p : i32
    linalg.yield %s : i32
  } -> tensor<2x2xi32>
  %pad = arith.constant 0 : i32
  %out = vector.transfer_read %r[%i0, %i0], %pad : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %out : vector<2x2xi32>
  return
}

// CHECK-LABEL: func @no_matmul(
// CHECK: linalg.matvec
func.func @no_matmul() {
  %a = arith.constant dense<[[1, 3, -2], [-4, 5, 1]]> : tensor<2x3xi32>
  %b = arith.constant dense<[-4, -4, -2]> : tensor<3xi32>
  %c = arith.constant dense<[2, -1]> : tensor<2xi32>
  %r = linalg.matvec {no_matmul} ins(%a, %b : tensor<2x3xi32>, tensor<3xi32>)
      outs(%c : tensor<2xi32>) -> tensor<2xi32>
  return
}

// CHECK-LABEL: func @main(
func.func @main() {
  call @matmul() : () -> ()
  call @product() : () -> ()
  call @divisor() : () -> ()
  call @indexed() : () -> ()
  call @diagonal() : () -> ()
  call @packed_init() : () -> ()
  call @greedy() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.structured.match attributes {matmul} in %root : (!op) -> !op
    %size = transform.param.constant 2 : i64 -> !transform.param<i64>
    transform.graft.structured.pack %matmul packed_sizes = [3, 0, %size]
        : (!op, !transform.param<i64>) -> !op

    %product = transform.structured.match attributes {product} in %root : (!op) -> !op
    transform.graft.structured.pack %product packed_sizes = [0, 2] : (!op) -> !op

    %divisor = transform.structured.match attributes {divisor} in %root : (!op) -> !op
    transform.graft.structured.pack %divisor packed_sizes = [2] : (!op) -> !op

    %indexed = transform.structured.match attributes {indexed} in %root : (!op) -> !op
    transform.graft.structured.pack %indexed packed_sizes = [0, 2] : (!op) -> !op

    %diagonal = transform.structured.match attributes {diagonal} in %root : (!op) -> !op
    transform.graft.structured.pack %diagonal packed_sizes = [2] : (!op) -> !op

    %packed_init = transform.structured.match attributes {packed_init} in %root : (!op) -> !op
    transform.graft.structured.pack %packed_init packed_sizes = [0, 0, 2] : (!op) -> !op

    %complex = transform.structured.match attributes {complex} in %root : (!op) -> !op
    transform.graft.structured.pack %complex packed_sizes = [2] : (!op) -> !op

    %greedy = transform.structured.match attributes {greedy} in %root : (!op) -> !op
    transform.graft.structured.pack_greedily %greedy matmul_packed_sizes = [2, 0, 2]
        matmul_padded_sizes_next_multiple_of = [0, 3, 0] matmul_inner_dims_order = [1, 2, 0]
            : (!op) -> !op

    %no_matmul = transform.structured.match attributes {no_matmul} in %root : (!op) -> !op
    transform.graft.structured.pack_greedily %no_matmul matmul_packed_sizes = [2, 2, 2]
        matmul_inner_dims_order = [0, 1, 2] : (!op) -> !op
    transform.yield
  }
}
