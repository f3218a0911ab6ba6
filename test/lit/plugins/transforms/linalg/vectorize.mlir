// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule | diff - %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT

#id = affine_map<(i) -> (i)>
#id2 = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

// CHECK-LABEL: func @masked_division
// CHECK: %[[ACTIVE:.*]] = arith.cmpi ult
// CHECK: %[[DIVISOR:.*]] = arith.select %[[ACTIVE]]
// CHECK: arith.divsi %{{.*}}, %[[DIVISOR]] : vector<8xi32>
// OUT: ( 10, 5, 3 )
func.func @masked_division(%a: tensor<?xi32>) -> tensor<?xi32> {
  %ten = arith.constant 10 : i32
  %r = linalg.map ins(%a : tensor<?xi32>) outs(%a : tensor<?xi32>) {wide} (%x: i32, %out: i32) {
    %q = arith.divsi %ten, %x : i32
    linalg.yield %q : i32
  }
  return %r : tensor<?xi32>
}

// The same value is added once for each j.
// CHECK-LABEL: func @invariant_sum
// CHECK: vector.multi_reduction <add>
// OUT-NEXT: ( 16, 17, 18 )
func.func @invariant_sum(%a: tensor<3x3xi32>, %b: tensor<3xi32>) -> tensor<3xi32> {
  %five = arith.constant 5 : i32
  %r = linalg.generic {indexing_maps = [#id2, #row], iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<3x3xi32>) outs(%b : tensor<3xi32>) attrs = {exact} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %five : i32
    linalg.yield %s : i32
  } -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// The last loop's index has the shape of the accumulator, yet is reduced.
// OUT-NEXT: ( 4, 5, 6 )
func.func @index_sum(%a: tensor<3x3xi32>, %b: tensor<3xi32>) -> tensor<3xi32> {
  %r = linalg.generic {indexing_maps = [#id2, #row], iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<3x3xi32>) outs(%b : tensor<3xi32>) attrs = {exact} {
  ^bb0(%x: i32, %acc: i32):
    %j = linalg.index 1 : index
    %v = arith.index_cast %j : index to i32
    %s = arith.addi %acc, %v : i32
    linalg.yield %s : i32
  } -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// Here it has another shape, yet nothing is reduced.
// OUT-NEXT: ( ( 1, 0, -1 ), ( 1, 0, -1 ), ( 1, 0, -1 ) )
func.func @index_update(%a: tensor<3x3xi32>) -> tensor<3x3xi32> {
  %r = linalg.generic {indexing_maps = [#id2], iterator_types = ["parallel", "parallel"]}
      outs(%a : tensor<3x3xi32>) attrs = {exact} {
  ^bb0(%acc: i32):
    %j = linalg.index 1 : index
    %v = arith.index_cast %j : index to i32
    %s = arith.subi %acc, %v : i32
    linalg.yield %s : i32
  } -> tensor<3x3xi32>
  return %r : tensor<3x3xi32>
}

// CHECK-LABEL: func @extracts
// CHECK: %[[NEXT:.*]] = vector.transfer_read {{.*}} tensor<8xi32>
// CHECK: %[[SKIP:.*]] = vector.gather
// CHECK: arith.muli %[[NEXT]], %[[SKIP]]
// OUT-NEXT: ( 4, 12, 24 )
func.func @extracts(%a: tensor<3xi32>) -> tensor<3xi32> {
  %table = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : tensor<8xi32>
  %c1 = arith.constant 1 : index
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) attrs = {exact} {
  ^bb0(%x: i32, %out: i32):
    %i = linalg.index 0 : index
    %next = arith.addi %i, %c1 : index
    %loaded = arith.index_cast %x : i32 to index
    %skip = arith.addi %loaded, %i : index
    %u = tensor.extract %table[%next] : tensor<8xi32>
    %v = tensor.extract %table[%skip] : tensor<8xi32>
    %p = arith.muli %u, %v : i32
    linalg.yield %p : i32
  } -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// CHECK-LABEL: func @masked_extract_of_lower_rank
// CHECK: vector.gather
func.func @masked_extract_of_lower_rank(%a: tensor<1x?xi32>) -> tensor<1x?xi32> {
  %table = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : tensor<8xi32>
  %r = linalg.generic {indexing_maps = [#id2], iterator_types = ["parallel", "parallel"]}
      outs(%a : tensor<1x?xi32>) attrs = {row} {
  ^bb0(%out: i32):
    %j = linalg.index 1 : index
    %v = tensor.extract %table[%j] : tensor<8xi32>
    linalg.yield %v : i32
  } -> tensor<1x?xi32>
  return %r : tensor<1x?xi32>
}

// OUT-NEXT: ( 2, 3, 1, 2, 3, 7, 8, 9 )
func.func @insert_with_spare_lanes(%a: tensor<3xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = tensor.insert_slice %a into %b[2] [3] [1] {wide} : tensor<3xi32> into tensor<8xi32>
  return %r : tensor<8xi32>
}

// OUT-NEXT: ( ( 1, 1, 1 ), ( 1, 2, 1 ), ( 1, 3, 1 ) )
func.func @insert_column(%a: tensor<3xi32>, %b: tensor<3x3xi32>) -> tensor<3x3xi32> {
  %r = tensor.insert_slice %a into %b[0, 1] [3, 1] [1, 1] {exact} : tensor<3xi32> into tensor<3x3xi32>
  return %r : tensor<3x3xi32>
}

// CHECK-LABEL: func @low_padding
// CHECK-NOT: tensor.pad
// OUT-NEXT: ( 9, 9, 1, 2, 3, 9 )
func.func @low_padding(%a: tensor<3xi32>) -> tensor<6xi32> {
  %r = tensor.pad %a low[2] high[1] {
  ^bb0(%i: index):
    %nine = arith.constant 9 : i32
    tensor.yield %nine : i32
  } {wide} : tensor<3xi32> to tensor<6xi32>
  return %r : tensor<6xi32>
}

// Bufferization has to copy these constants, and must keep what is not written.
// OUT-NEXT: ( 1, 2, 3, 7, 7 )
// OUT-NEXT: ( ( 1, 2, 3 ), ( 7, 7, 7 ) )
func.func @inserts_at_origin(%a: tensor<3xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %line = arith.constant dense<7> : tensor<5xi32>
  %0 = tensor.insert_slice %a into %line[0] [3] [1] {wide} : tensor<3xi32> into tensor<5xi32>
  %v0 = vector.transfer_read %0[%c0], %pad : tensor<5xi32>, vector<5xi32>
  vector.print %v0 : vector<5xi32>
  %rows = arith.constant dense<7> : tensor<2x3xi32>
  %1 = tensor.insert_slice %a into %rows[0, 0] [1, 3] [1, 1] {exact} : tensor<3xi32> into tensor<2x3xi32>
  %v1 = vector.transfer_read %1[%c0, %c0], %pad : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %v1 : vector<2x3xi32>
  return
}

// CHECK-LABEL: func @pad_of_constant_extent
// CHECK: tensor.cast %{{.*}} : tensor<5xi32> to tensor<?xi32>
func.func @pad_of_constant_extent(%a: tensor<3xi32>, %value: i32) -> tensor<?xi32> {
  %c2 = arith.constant 2 : index
  %r = tensor.pad %a low[0] high[%c2] {
  ^bb0(%i: index):
    tensor.yield %value : i32
  } {wide} : tensor<3xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}

// vector.contract would extend the sign.
// CHECK-LABEL: func @unsigned_matmul
// CHECK: arith.extui
// CHECK-NOT: vector.contract
func.func @unsigned_matmul(%a: tensor<3x3xi8>, %c: tensor<3x3xi32>) -> tensor<3x3xi32> {
  %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>, exact}
      ins(%a, %a : tensor<3x3xi8>, tensor<3x3xi8>) outs(%c : tensor<3x3xi32>) -> tensor<3x3xi32>
  return %r : tensor<3x3xi32>
}

// CHECK-LABEL: func @plain_matmul
// CHECK: vector.contract {{.*}} : vector<3x3xi32>, vector<3x3xi32> into vector<3x3xi32>
func.func @plain_matmul(%a: tensor<3x3xi32>, %c: tensor<3x3xi32>) -> tensor<3x3xi32> {
  %r = linalg.matmul {exact}
      ins(%a, %a : tensor<3x3xi32>, tensor<3x3xi32>) outs(%c : tensor<3x3xi32>) -> tensor<3x3xi32>
  return %r : tensor<3x3xi32>
}

func.func @show(%a: tensor<3xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %v = vector.transfer_read %a[%c0], %pad : tensor<3xi32>, vector<3xi32>
  vector.print %v : vector<3xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %a = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %ones = arith.constant dense<1> : tensor<3x3xi32>
  %table = arith.constant dense<[2, 3, 4, 5, 6, 7, 8, 9]> : tensor<8xi32>
  %dynamic = tensor.cast %a : tensor<3xi32> to tensor<?xi32>

  %0 = call @masked_division(%dynamic) : (tensor<?xi32>) -> tensor<?xi32>
  %static = tensor.cast %0 : tensor<?xi32> to tensor<3xi32>
  call @show(%static) : (tensor<3xi32>) -> ()
  %1 = call @invariant_sum(%ones, %a) : (tensor<3x3xi32>, tensor<3xi32>) -> tensor<3xi32>
  call @show(%1) : (tensor<3xi32>) -> ()
  %2 = call @index_sum(%ones, %a) : (tensor<3x3xi32>, tensor<3xi32>) -> tensor<3xi32>
  call @show(%2) : (tensor<3xi32>) -> ()
  %3 = call @index_update(%ones) : (tensor<3x3xi32>) -> tensor<3x3xi32>
  %v3 = vector.transfer_read %3[%c0, %c0], %pad : tensor<3x3xi32>, vector<3x3xi32>
  vector.print %v3 : vector<3x3xi32>
  %4 = call @extracts(%a) : (tensor<3xi32>) -> tensor<3xi32>
  call @show(%4) : (tensor<3xi32>) -> ()
  %5 = call @insert_with_spare_lanes(%a, %table) : (tensor<3xi32>, tensor<8xi32>) -> tensor<8xi32>
  %v5 = vector.transfer_read %5[%c0], %pad : tensor<8xi32>, vector<8xi32>
  vector.print %v5 : vector<8xi32>
  %6 = call @insert_column(%a, %ones) : (tensor<3xi32>, tensor<3x3xi32>) -> tensor<3x3xi32>
  %v6 = vector.transfer_read %6[%c0, %c0], %pad : tensor<3x3xi32>, vector<3x3xi32>
  vector.print %v6 : vector<3x3xi32>
  %7 = call @low_padding(%a) : (tensor<3xi32>) -> tensor<6xi32>
  %v7 = vector.transfer_read %7[%c0], %pad : tensor<6xi32>, vector<6xi32>
  vector.print %v7 : vector<6xi32>
  call @inserts_at_origin(%a) : (tensor<3xi32>) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %eight = transform.param.constant 8 : i64 -> !transform.any_param
    %wide = transform.structured.match attributes {wide} in %root : (!op) -> !op
    transform.graft.structured.vectorize %wide vector_sizes [%eight] : !op, !transform.any_param
    %row = transform.structured.match attributes {row} in %root : (!op) -> !op
    transform.graft.structured.vectorize %row vector_sizes [1, 4] : !op
    %exact = transform.structured.match attributes {exact} in %root : (!op) -> !op
    transform.graft.structured.vectorize %exact {create_named_contraction} : !op
    transform.yield
  }
}
