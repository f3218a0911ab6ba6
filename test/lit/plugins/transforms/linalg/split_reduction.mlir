// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt --symbol-dce %t | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: @matmul(
// CHECK: tensor.expand_shape
// CHECK-NEXT: tensor.expand_shape
// CHECK-NEXT: bufferization.alloc_tensor() {storage} : tensor<2x3x2xi32>
// CHECK: linalg.fill {fill}
// CHECK: {split}
// CHECK: {merge}
// OUT: ( ( 36, 86, 80 ), ( 55, 85, 108 ) )
func.func @matmul(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {matmul} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CHECK-LABEL: @indexed(
// CHECK: into tensor<2x2x4xi32>
// OUT-NEXT: ( 3, 99 )
func.func @indexed(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {indexed} {
  ^bb0(%x: i32, %acc: i32):
    %i0 = linalg.index 0 : index
    %n0 = arith.index_cast %i0 : index to i32
    %w0 = arith.muli %x, %n0 : i32
    %i1 = linalg.index 1 : index
    %n1 = arith.index_cast %i1 : index to i32
    %w1 = arith.muli %w0, %n1 : i32
    %s = arith.addi %acc, %w1 : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @inner(
// CHECK: into tensor<2x4x2xi32>
// OUT-NEXT: ( 3, 99 )
func.func @inner(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {inner} {
  ^bb0(%x: i32, %acc: i32):
    %i0 = linalg.index 0 : index
    %n0 = arith.index_cast %i0 : index to i32
    %w0 = arith.muli %x, %n0 : i32
    %i1 = linalg.index 1 : index
    %n1 = arith.index_cast %i1 : index to i32
    %w1 = arith.muli %w0, %n1 : i32
    %s = arith.addi %acc, %w1 : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @scaled(
// CHECK-NOT: tensor.expand_shape
// CHECK: tensor.empty() : tensor<4x2xi1>
// OUT-NEXT: ( 3, 99 )
func.func @scaled(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {scaled} {
  ^bb0(%x: i32, %acc: i32):
    %i0 = linalg.index 0 : index
    %n0 = arith.index_cast %i0 : index to i32
    %w0 = arith.muli %x, %n0 : i32
    %i1 = linalg.index 1 : index
    %n1 = arith.index_cast %i1 : index to i32
    %w1 = arith.muli %w0, %n1 : i32
    %s = arith.addi %acc, %w1 : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @scaled_matmul(
// CHECK: tensor.empty() : tensor<2x2x3xi32>
// OUT-NEXT: ( ( 36, 86, 80 ), ( 55, 85, 108 ) )
func.func @scaled_matmul(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {scaled_matmul} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CHECK-LABEL: @window(
// CHECK: tensor.expand_shape
// OUT-NEXT: ( 60, 63, 73, 55, 44 )
func.func @window(%a: tensor<8xi32>, %b: tensor<4xi32>, %c: tensor<5xi32>) -> tensor<5xi32> {
  %r = linalg.conv_1d {window} ins(%a, %b : tensor<8xi32>, tensor<4xi32>)
      outs(%c : tensor<5xi32>) -> tensor<5xi32>
  return %r : tensor<5xi32>
}

// CHECK-LABEL: @constant_index(
// CHECK: tensor.empty() : tensor<2x2x2xi32>
// OUT-NEXT: ( ( 5, 3 ), ( 33, 36 ) )
func.func @constant_index(%a: tensor<2x8xi32>, %b: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (1, i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2x2xi32>) attrs = {constant_index} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// CHECK-LABEL: @dynamic(
// CHECK: tensor.cast {{.*}} to tensor<?x8xi32>
// OUT-NEXT: ( 116, 145 )
func.func @dynamic(%a: tensor<?x?xi32>, %b: tensor<8xi32>, %c: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.matvec {dynamic} ins(%a, %b : tensor<?x?xi32>, tensor<8xi32>)
      outs(%c : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CHECK-LABEL: @two_inits(
// CHECK: arith.constant 0 : i32
// CHECK: arith.constant -2147483648 : i32
// OUT-NEXT: ( 35, 31 )
// OUT-NEXT: ( 7, 7 )
func.func @two_inits(%a: tensor<2x8xi32>, %b: tensor<2xi32>, %c: tensor<2xi32>)
    -> (tensor<2xi32>, tensor<2xi32>) {
  %r:2 = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b, %c : tensor<2xi32>, tensor<2xi32>) attrs = {two_inits} {
  ^bb0(%x: i32, %acc: i32, %acc2: i32):
    %s = arith.addi %acc, %x : i32
    %m = arith.maxsi %acc2, %x : i32
    linalg.yield %s, %m : i32, i32
  } -> (tensor<2xi32>, tensor<2xi32>)
  return %r#0, %r#1 : tensor<2xi32>, tensor<2xi32>
}

// CHECK-LABEL: @two_reductions(
// CHECK: iterator_types = ["parallel", "reduction", "reduction"]
// OUT-NEXT: 30
func.func @two_reductions(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {two_reductions} {
  ^bb0(%x: i32, %acc: i32):
    %i0 = linalg.index 0 : index
    %n0 = arith.index_cast %i0 : index to i32
    %w0 = arith.muli %x, %n0 : i32
    %i1 = linalg.index 1 : index
    %n1 = arith.index_cast %i1 : index to i32
    %w1 = arith.muli %w0, %n1 : i32
    %s = arith.addi %acc, %w1 : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

// CHECK-LABEL: @index_elements(
// CHECK: arith.constant 9223372036854775807 : index
// OUT-NEXT: 1
func.func @index_elements(%a: tensor<8xindex>, %b: tensor<index>) -> tensor<index> {
  %r = linalg.generic {iterator_types = ["reduction"], indexing_maps = [
      affine_map<(k) -> (k)>, affine_map<(k) -> ()>]}
      ins(%a : tensor<8xindex>) outs(%b : tensor<index>) attrs = {index_elements} {
  ^bb0(%x: index, %acc: index):
    %s = arith.minsi %acc, %x : index
    linalg.yield %s : index
  } -> tensor<index>
  return %r : tensor<index>
}

// CHECK-LABEL: @complex_elements(
// CHECK: complex.constant [1.0{{.*}}, 0.0
func.func private @complex_elements(%a: tensor<8xcomplex<f32>>, %b: tensor<complex<f32>>)
    -> tensor<complex<f32>> {
  %r = linalg.generic {iterator_types = ["reduction"], indexing_maps = [
      affine_map<(k) -> (k)>, affine_map<(k) -> ()>]}
      ins(%a : tensor<8xcomplex<f32>>) outs(%b : tensor<complex<f32>>) attrs = {complex_elements} {
  ^bb0(%x: complex<f32>, %acc: complex<f32>):
    %s = complex.mul %acc, %x : complex<f32>
    linalg.yield %s : complex<f32>
  } -> tensor<complex<f32>>
  return %r : tensor<complex<f32>>
}

// CHECK-LABEL: func @main(
func.func @main() {
  %c0 = arith.constant 0 : index

  %v2x4 = arith.constant dense<[[7, 5, 3, 1], [6, 4, 2, 7]]> : tensor<2x4xi32>
  %v4x3 = arith.constant dense<[[1, 6, 4], [2, 7, 5], [3, 1, 6], [4, 2, 7]]> : tensor<4x3xi32>
  %v2x3 = arith.constant dense<[[6, 4, 2], [7, 5, 3]]> : tensor<2x3xi32>
  %matmul = call @matmul(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %zero_i32 = arith.constant 0 : i32
  %matmul_out = vector.transfer_read %matmul[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %matmul_out : vector<2x3xi32>

  %v2x8 = arith.constant dense<[[4, 2, 7, 5, 3, 1, 6, 4], [2, 7, 5, 3, 1, 6, 4, 2]]> : tensor<2x8xi32>
  %v2 = arith.constant dense<[3, 1]> : tensor<2xi32>
  %indexed = call @indexed(%v2x8, %v2) : (tensor<2x8xi32>, tensor<2xi32>) -> tensor<2xi32>
  %indexed_out = vector.transfer_read %indexed[%c0], %zero_i32 : tensor<2xi32>, vector<2xi32>
  vector.print %indexed_out : vector<2xi32>

  %inner = call @inner(%v2x8, %v2) : (tensor<2x8xi32>, tensor<2xi32>) -> tensor<2xi32>
  %inner_out = vector.transfer_read %inner[%c0], %zero_i32 : tensor<2xi32>, vector<2xi32>
  vector.print %inner_out : vector<2xi32>

  %scaled = call @scaled(%v2x8, %v2) : (tensor<2x8xi32>, tensor<2xi32>) -> tensor<2xi32>
  %scaled_out = vector.transfer_read %scaled[%c0], %zero_i32 : tensor<2xi32>, vector<2xi32>
  vector.print %scaled_out : vector<2xi32>

  %scaled_matmul = call @scaled_matmul(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %scaled_matmul_out = vector.transfer_read %scaled_matmul[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %scaled_matmul_out : vector<2x3xi32>

  %v8 = arith.constant dense<[2, 7, 5, 3, 1, 6, 4, 2]> : tensor<8xi32>
  %v4 = arith.constant dense<[5, 3, 1, 6]> : tensor<4xi32>
  %v5 = arith.constant dense<[6, 4, 2, 7, 5]> : tensor<5xi32>
  %window = call @window(%v8, %v4, %v5)
    : (tensor<8xi32>, tensor<4xi32>, tensor<5xi32>) -> tensor<5xi32>
  %window_out = vector.transfer_read %window[%c0], %zero_i32 : tensor<5xi32>, vector<5xi32>
  vector.print %window_out : vector<5xi32>

  %v2x2 = arith.constant dense<[[5, 3], [1, 6]]> : tensor<2x2xi32>
  %constant_index = call @constant_index(%v2x8, %v2x2)
    : (tensor<2x8xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  %constant_index_out = vector.transfer_read %constant_index[%c0, %c0], %zero_i32
    : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %constant_index_out : vector<2x2xi32>

  %v2x8_nxn = tensor.cast %v2x8 : tensor<2x8xi32> to tensor<?x?xi32>
  %v2_n = tensor.cast %v2 : tensor<2xi32> to tensor<?xi32>
  %dynamic = call @dynamic(%v2x8_nxn, %v8, %v2_n)
    : (tensor<?x?xi32>, tensor<8xi32>, tensor<?xi32>) -> tensor<?xi32>
  %dynamic_out = vector.transfer_read %dynamic[%c0], %zero_i32 : tensor<?xi32>, vector<2xi32>
  vector.print %dynamic_out : vector<2xi32>

  %two_inits:2 = call @two_inits(%v2x8, %v2, %v2)
    : (tensor<2x8xi32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
  %two_inits_out = vector.transfer_read %two_inits#0[%c0], %zero_i32
    : tensor<2xi32>, vector<2xi32>
  vector.print %two_inits_out : vector<2xi32>
  %two_inits_out1 = vector.transfer_read %two_inits#1[%c0], %zero_i32
    : tensor<2xi32>, vector<2xi32>
  vector.print %two_inits_out1 : vector<2xi32>

  %v = arith.constant dense<1> : tensor<i32>
  %two_reductions = call @two_reductions(%v2x4, %v)
    : (tensor<2x4xi32>, tensor<i32>) -> tensor<i32>
  %two_reductions_out = tensor.extract %two_reductions[] : tensor<i32>
  vector.print %two_reductions_out : i32

  %v8index = arith.constant dense<[2, 7, 5, 3, 1, 6, 4, 2]> : tensor<8xindex>
  %vindex = arith.constant dense<1> : tensor<index>
  %index_elements = call @index_elements(%v8index, %vindex)
    : (tensor<8xindex>, tensor<index>) -> tensor<index>
  %index_elements_out = tensor.extract %index_elements[] : tensor<index>
  vector.print %index_elements_out : index
  return
}

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.structured.match attributes {matmul} in %root : (!op) -> !op
    %r0:4 = transform.graft.structured.split_reduction %matmul {split_factor = 2, insert_split_dimension = 2, use_alloc}
      : (!op) -> (!op, !op, !op, !op)
    transform.annotate %r0#0 "storage" : !op
    transform.annotate %r0#1 "fill" : !op
    transform.annotate %r0#2 "split" : !op
    transform.annotate %r0#3 "merge" : !op

    %indexed = transform.structured.match attributes {indexed} in %root : (!op) -> !op
    %p1 = transform.param.constant 2 -> !param
    %r1:4 = transform.graft.structured.split_reduction %indexed params(split_factor = %p1)
      : (!op, !param) -> (!op, !op, !op, !op)

    %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
    %r2:4 = transform.graft.structured.split_reduction %inner {split_factor = 2, inner_parallel}
      : (!op) -> (!op, !op, !op, !op)

    %scaled = transform.structured.match attributes {scaled} in %root : (!op) -> !op
    %r3:4 = transform.graft.structured.split_reduction %scaled {split_factor = 2, use_scaling_algorithm}
      : (!op) -> (!op, !op, !op, !op)

    %scaled_matmul = transform.structured.match attributes {scaled_matmul} in %root : (!op) -> !op
    %r4:4 = transform.graft.structured.split_reduction %scaled_matmul {split_factor = 2, use_scaling_algorithm}
      : (!op) -> (!op, !op, !op, !op)

    %window = transform.structured.match attributes {window} in %root : (!op) -> !op
    %r5:4 = transform.graft.structured.split_reduction %window {split_factor = 2}
      : (!op) -> (!op, !op, !op, !op)

    %constant_index = transform.structured.match attributes {constant_index} in %root : (!op) -> !op
    %r6:4 = transform.graft.structured.split_reduction %constant_index {split_factor = 2}
      : (!op) -> (!op, !op, !op, !op)

    %dynamic = transform.structured.match attributes {dynamic} in %root : (!op) -> !op
    %r7:4 = transform.graft.structured.split_reduction %dynamic {split_factor = 2}
      : (!op) -> (!op, !op, !op, !op)

    %two_inits = transform.structured.match attributes {two_inits} in %root : (!op) -> !op
    %r8:4 = transform.graft.structured.split_reduction %two_inits {split_factor = 2}
      : (!op) -> (!op, !op, !op, !op)

    %two_reductions = transform.structured.match attributes {two_reductions} in %root : (!op) -> !op
    %r9:4 = transform.graft.structured.split_reduction %two_reductions {split_factor = 2}
      : (!op) -> (!op, !op, !op, !op)

    %index_elements = transform.structured.match attributes {index_elements} in %root : (!op) -> !op
    %r10:4 = transform.graft.structured.split_reduction %index_elements {split_factor = 2}
      : (!op) -> (!op, !op, !op, !op)

    %complex_elements = transform.structured.match attributes {complex_elements} in %root
      : (!op) -> !op
    %r11:4 = transform.graft.structured.split_reduction %complex_elements {split_factor = 2}
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
