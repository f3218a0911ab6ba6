// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope -o %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --mlir-print-local-scope | diff - %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt --symbol-dce %t | %{run} | FileCheck %s --check-prefix=OUT --match-full-lines

// The OUT lines are what the functions compute without the schedule.

// CHECK-LABEL: @interchanged(
// CHECK: scf.for {{.*}} step %c3
// CHECK-NEXT: scf.for {{.*}} step %c2
// CHECK: linalg.matmul
// CHECK: } {outer}
// OUT: ( ( 36, 86, 80 ), ( 55, 85, 108 ) )
func.func @interchanged(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {interchanged} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// A param that is 0 makes no loop.
// CHECK-LABEL: @from_params(
// CHECK: scf.for {{.*}} step %c2
// CHECK-NOT: scf.for
// OUT-NEXT: ( ( 36, 86, 80 ), ( 55, 85, 108 ) )
func.func @from_params(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {from_params} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CHECK-LABEL: @from_list(
// CHECK: scf.for {{.*}} step %c2
// CHECK-NEXT: scf.for {{.*}} step %c1
// CHECK: } {inner}
// CHECK: } {outer}
// OUT-NEXT: ( ( 36, 86, 80 ), ( 55, 85, 108 ) )
func.func @from_list(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {from_list} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CHECK-LABEL: @run_time_size(
// CHECK: %[[SIZE:.*]] = arith.addi
// CHECK: step %[[SIZE]]
// OUT-NEXT: ( 2, 7, 5, 3, 1, 6, 4, 2 )
func.func @run_time_size(%a: tensor<8xi32>, %b: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  %size = arith.addi %n, %n {run_time_size_size} : index
  %r = linalg.copy {run_time_size} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @scalable(
// CHECK: vector.vscale
// CHECK-NEXT: %[[SIZE:.*]] = arith.muli
// CHECK: step %[[SIZE]]
func.func private @scalable(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = linalg.copy {scalable} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @window(
// CHECK: scf.for
// CHECK-NEXT: scf.for
// OUT-NEXT: ( 60, 63, 73, 55, 44 )
func.func @window(%a: tensor<8xi32>, %b: tensor<4xi32>, %c: tensor<5xi32>) -> tensor<5xi32> {
  %r = linalg.conv_1d {window} ins(%a, %b : tensor<8xi32>, tensor<4xi32>)
      outs(%c : tensor<5xi32>) -> tensor<5xi32>
  return %r : tensor<5xi32>
}

// A division or a remainder can be followed if the tiles line up with it.
// CHECK-LABEL: @aligned_floordiv(
// CHECK: tensor<4xi32> to tensor<2xi32>
// OUT-NEXT: ( 7, 12, 8, 6, 2, 7, 10, 8 )
func.func @aligned_floordiv(%a: tensor<4xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<4xi32>) outs(%b : tensor<8xi32>) attrs = {aligned_floordiv} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @aligned_mod(
// CHECK: scf.for
// OUT-NEXT: ( 5, 8, 8, 4, 4, 7, 7, 3 )
func.func @aligned_mod(%a: tensor<2xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i mod 2)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<2xi32>) outs(%b : tensor<8xi32>) attrs = {aligned_mod} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// The body depends on the order, which these tiles keep.
// CHECK-LABEL: @order_kept(
// CHECK: scf.for
// CHECK-NEXT: scf.for
// OUT-NEXT: 1659
func.func @order_kept(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {order_kept} {
  ^bb0(%x: i32, %acc: i32):
    %m = arith.addi %acc, %acc : i32
    %s = arith.addi %m, %x : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

// These bodies do not depend on the order, which the tiles change.
// CHECK-LABEL: @subtracted(
// CHECK: scf.for
// OUT-NEXT: -34
func.func @subtracted(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {subtracted} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.subi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

// CHECK-LABEL: @selected(
// CHECK: scf.for
// OUT-NEXT: 7
func.func @selected(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {selected} {
  ^bb0(%x: i32, %acc: i32):
    %p = arith.cmpi sgt, %x, %acc : i32
    %s = arith.select %p, %x, %acc : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

// CHECK-LABEL: @overwritten(
// CHECK: scf.for
// OUT-NEXT: 7
func.func @overwritten(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {overwritten} {
  ^bb0(%x: i32, %acc: i32):
    linalg.yield %x : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

// CHECK-LABEL: @unchecked(
// CHECK: scf.for
func.func private @unchecked(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {unchecked} {
  ^bb0(%x: i32, %acc: i32):
    %m = arith.addi %acc, %acc : i32
    %s = arith.addi %m, %x : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

// CHECK-LABEL: @empty_loop(
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: return
// OUT-NEXT: ( ( 6, 4, 2 ), ( 7, 5, 3 ) )
func.func @empty_loop(%a: tensor<2x0xi32>, %b: tensor<0x3xi32>, %c: tensor<2x3xi32>)
    -> tensor<2x3xi32> {
  %r = linalg.matmul {empty_loop} ins(%a, %b : tensor<2x0xi32>, tensor<0x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// The body of a named op is not printed, so it cannot hold the offsets.
// CHECK-LABEL: @hidden_index(
// CHECK: scf.for
// CHECK: linalg.generic
// OUT-NEXT: ( ( 64.9632, 90.6565, 16.3497, 42.0429 ), ( 40.9926, 66.6858, 92.379, 18.0723 ) )
func.func @hidden_index(%a: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %min = arith.constant 0.0 : f64
  %max = arith.constant 100.0 : f64
  %seed = arith.constant 7 : i32
  %r = linalg.fill_rng_2d {hidden_index} ins(%min, %max, %seed : f64, f64, i32)
      outs(%a : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}

// CHECK-LABEL: @buffers(
// CHECK: scf.for
// CHECK: memref.subview
// OUT-NEXT: ( 14, 10, 6, 2, 12, 8 )
func.func @buffers(%a: memref<6xi32>, %b: memref<6xi32>, %c: memref<6xi32>) {
  linalg.add {buffers} ins(%a, %b : memref<6xi32>, memref<6xi32>)
      outs(%c : memref<6xi32>)
  return
}

// CHECK-LABEL: @padded(
// CHECK: scf.for
// CHECK: tensor.pad
// OUT-NEXT: ( 9, 6, 4, 2, 7, 5, 9, 9 )
func.func @padded(%a: tensor<5xi32>) -> tensor<8xi32> {
  %nine = arith.constant 9 : i32
  %r = tensor.pad %a low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %nine : i32
  } {padded} : tensor<5xi32> to tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: @softmax_rows(
// CHECK: linalg.softmax {{.*}} -> tensor<1x4xf32>
func.func private @softmax_rows(%a: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %r = linalg.softmax {softmax_rows} dimension(1) ins(%a : tensor<2x4xf32>) outs(%a : tensor<2x4xf32>)
      -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}

// CHECK-LABEL: @unpacked(
// CHECK: scf.for
// CHECK: linalg.unpack
func.func private @unpacked(%a: tensor<2x4xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %b {unpacked}
      : tensor<2x4xi32> -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// The loop finds a static extent where the pad has a dynamic one.
// CHECK-LABEL: @folded_extent(
// CHECK: tensor.cast {{.*}} : tensor<7xi32> to tensor<?xi32>
// OUT-NEXT: ( 9, 6, 4, 2, 7, 9, 9 )
func.func @folded_extent(%a: tensor<5xi32>) -> tensor<?xi32> {
  %c4 = arith.constant 4 : index
  %part = tensor.extract_slice %a[0] [%c4] [1] : tensor<5xi32> to tensor<?xi32>
  %nine = arith.constant 9 : i32
  %r = tensor.pad %part low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %nine : i32
  } {folded_extent} : tensor<?xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}

// MLIR fails only when it has built the loop.
// CHECK-LABEL: @taken_back(
// CHECK-NEXT: tensor.pad
// CHECK: } {taken_back}
// CHECK-NEXT: return
func.func private @taken_back(%a: tensor<5xi32>) -> tensor<8xi32> {
  %r = tensor.pad %a low[1] high[2] {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    tensor.yield %n : i32
  } {taken_back} : tensor<5xi32> to tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: func @main(
func.func @main() {
  %c0 = arith.constant 0 : index

  %v2x4 = arith.constant dense<[[7, 5, 3, 1], [6, 4, 2, 7]]> : tensor<2x4xi32>
  %v4x3 = arith.constant dense<[[1, 6, 4], [2, 7, 5], [3, 1, 6], [4, 2, 7]]> : tensor<4x3xi32>
  %v2x3 = arith.constant dense<[[6, 4, 2], [7, 5, 3]]> : tensor<2x3xi32>
  %interchanged = call @interchanged(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %zero_i32 = arith.constant 0 : i32
  %interchanged_out = vector.transfer_read %interchanged[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %interchanged_out : vector<2x3xi32>

  %from_params = call @from_params(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %from_params_out = vector.transfer_read %from_params[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %from_params_out : vector<2x3xi32>

  %from_list = call @from_list(%v2x4, %v4x3, %v2x3)
    : (tensor<2x4xi32>, tensor<4x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %from_list_out = vector.transfer_read %from_list[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %from_list_out : vector<2x3xi32>

  %v8 = arith.constant dense<[2, 7, 5, 3, 1, 6, 4, 2]> : tensor<8xi32>
  %c3 = arith.constant 3 : index
  %run_time_size = call @run_time_size(%v8, %v8, %c3)
    : (tensor<8xi32>, tensor<8xi32>, index) -> tensor<8xi32>
  %run_time_size_out = vector.transfer_read %run_time_size[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %run_time_size_out : vector<8xi32>

  %v4 = arith.constant dense<[5, 3, 1, 6]> : tensor<4xi32>
  %v5 = arith.constant dense<[6, 4, 2, 7, 5]> : tensor<5xi32>
  %window = call @window(%v8, %v4, %v5)
    : (tensor<8xi32>, tensor<4xi32>, tensor<5xi32>) -> tensor<5xi32>
  %window_out = vector.transfer_read %window[%c0], %zero_i32 : tensor<5xi32>, vector<5xi32>
  vector.print %window_out : vector<5xi32>

  %aligned_floordiv = call @aligned_floordiv(%v4, %v8)
    : (tensor<4xi32>, tensor<8xi32>) -> tensor<8xi32>
  %aligned_floordiv_out = vector.transfer_read %aligned_floordiv[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %aligned_floordiv_out : vector<8xi32>

  %v2 = arith.constant dense<[3, 1]> : tensor<2xi32>
  %aligned_mod = call @aligned_mod(%v2, %v8) : (tensor<2xi32>, tensor<8xi32>) -> tensor<8xi32>
  %aligned_mod_out = vector.transfer_read %aligned_mod[%c0], %zero_i32
    : tensor<8xi32>, vector<8xi32>
  vector.print %aligned_mod_out : vector<8xi32>

  %v = arith.constant dense<1> : tensor<i32>
  %order_kept = call @order_kept(%v2x4, %v) : (tensor<2x4xi32>, tensor<i32>) -> tensor<i32>
  %order_kept_out = tensor.extract %order_kept[] : tensor<i32>
  vector.print %order_kept_out : i32

  %subtracted = call @subtracted(%v2x4, %v) : (tensor<2x4xi32>, tensor<i32>) -> tensor<i32>
  %subtracted_out = tensor.extract %subtracted[] : tensor<i32>
  vector.print %subtracted_out : i32

  %selected = call @selected(%v2x4, %v) : (tensor<2x4xi32>, tensor<i32>) -> tensor<i32>
  %selected_out = tensor.extract %selected[] : tensor<i32>
  vector.print %selected_out : i32

  %overwritten = call @overwritten(%v2x4, %v) : (tensor<2x4xi32>, tensor<i32>) -> tensor<i32>
  %overwritten_out = tensor.extract %overwritten[] : tensor<i32>
  vector.print %overwritten_out : i32

  %v2x0 = arith.constant dense<> : tensor<2x0xi32>
  %v0x3 = arith.constant dense<> : tensor<0x3xi32>
  %empty_loop = call @empty_loop(%v2x0, %v0x3, %v2x3)
    : (tensor<2x0xi32>, tensor<0x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %empty_loop_out = vector.transfer_read %empty_loop[%c0, %c0], %zero_i32
    : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %empty_loop_out : vector<2x3xi32>

  %v2x4f32 = arith.constant dense<[[7.0, 5.0, 3.0, 1.0], [6.0, 4.0, 2.0, 7.0]]> : tensor<2x4xf32>
  %hidden_index = call @hidden_index(%v2x4f32) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %zero_f32 = arith.constant 0.0 : f32
  %hidden_index_out = vector.transfer_read %hidden_index[%c0, %c0], %zero_f32
    : tensor<2x4xf32>, vector<2x4xf32>
  vector.print %hidden_index_out : vector<2x4xf32>

  %w6 = arith.constant dense<[7, 5, 3, 1, 6, 4]> : vector<6xi32>
  %buffers_a = memref.alloca() : memref<6xi32>
  vector.transfer_write %w6, %buffers_a[%c0] : vector<6xi32>, memref<6xi32>
  %buffers_b = memref.alloca() : memref<6xi32>
  vector.transfer_write %w6, %buffers_b[%c0] : vector<6xi32>, memref<6xi32>
  %buffers_c = memref.alloca() : memref<6xi32>
  vector.transfer_write %w6, %buffers_c[%c0] : vector<6xi32>, memref<6xi32>
  call @buffers(%buffers_a, %buffers_b, %buffers_c)
    : (memref<6xi32>, memref<6xi32>, memref<6xi32>) -> ()
  %buffers_out = vector.transfer_read %buffers_c[%c0], %zero_i32 : memref<6xi32>, vector<6xi32>
  vector.print %buffers_out : vector<6xi32>

  %padded = call @padded(%v5) : (tensor<5xi32>) -> tensor<8xi32>
  %padded_out = vector.transfer_read %padded[%c0], %zero_i32 : tensor<8xi32>, vector<8xi32>
  vector.print %padded_out : vector<8xi32>

  %folded_extent = call @folded_extent(%v5) : (tensor<5xi32>) -> tensor<?xi32>
  %folded_extent_out = vector.transfer_read %folded_extent[%c0], %zero_i32
    : tensor<?xi32>, vector<7xi32>
  vector.print %folded_extent_out : vector<7xi32>
  return
}

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %interchanged = transform.structured.match attributes {interchanged} in %root : (!op) -> !op
    %r0:3 = transform.graft.structured.tile_using_for %interchanged tile_sizes [0, 2, 3] interchange = [0, 2, 1]
      : (!op) -> (!op, !op, !op)
    transform.annotate %r0#1 "outer" : !op

    %from_params = transform.structured.match attributes {from_params} in %root : (!op) -> !op
    %zero1 = transform.param.constant 0 -> !param
    %two1 = transform.param.constant 2 : i32 -> !param
    %r1:3 = transform.graft.structured.tile_using_for %from_params tile_sizes [%zero1, %two1]
      : (!op, !param, !param) -> (!op, !op, !op)

    %from_list = transform.structured.match attributes {from_list} in %root : (!op) -> !op
    %list2 = transform.param.constant [1, 0, 2] -> !param
    %order2 = transform.param.constant [2, 1, 0] -> !param
    %r2:2 = transform.graft.structured.tile_using_for %from_list params(tile_sizes = %list2, interchange = %order2)
      : (!op, !param, !param) -> (!op, !op)
    %loops2:2 = transform.split_handle %r2#1 : (!op) -> (!op, !op)
    transform.annotate %loops2#0 "outer" : !op
    transform.annotate %loops2#1 "inner" : !op

    %run_time_size = transform.structured.match attributes {run_time_size} in %root : (!op) -> !op
    %size3 = transform.structured.match attributes {run_time_size_size} in %root : (!op) -> !op
    %r3:2 = transform.graft.structured.tile_using_for %run_time_size tile_sizes [%size3]
      : (!op, !op) -> (!op, !op)

    %scalable = transform.structured.match attributes {scalable} in %root : (!op) -> !op
    %r4:2 = transform.graft.structured.tile_using_for %scalable tile_sizes [[4]]
      : (!op) -> (!op, !op)

    %window = transform.structured.match attributes {window} in %root : (!op) -> !op
    %r5:3 = transform.graft.structured.tile_using_for %window tile_sizes [2, 3]
      : (!op) -> (!op, !op, !op)

    %aligned_floordiv = transform.structured.match attributes {aligned_floordiv} in %root
      : (!op) -> !op
    %r6:2 = transform.graft.structured.tile_using_for %aligned_floordiv tile_sizes [4]
      : (!op) -> (!op, !op)

    %aligned_mod = transform.structured.match attributes {aligned_mod} in %root : (!op) -> !op
    %r7:2 = transform.graft.structured.tile_using_for %aligned_mod tile_sizes [4]
      : (!op) -> (!op, !op)

    %order_kept = transform.structured.match attributes {order_kept} in %root : (!op) -> !op
    %r8:3 = transform.graft.structured.tile_using_for %order_kept tile_sizes [1, 3]
      : (!op) -> (!op, !op, !op)

    %subtracted = transform.structured.match attributes {subtracted} in %root : (!op) -> !op
    %r9:2 = transform.graft.structured.tile_using_for %subtracted tile_sizes [0, 3]
      : (!op) -> (!op, !op)

    %selected = transform.structured.match attributes {selected} in %root : (!op) -> !op
    %r10:2 = transform.graft.structured.tile_using_for %selected tile_sizes [0, 3]
      : (!op) -> (!op, !op)

    %overwritten = transform.structured.match attributes {overwritten} in %root : (!op) -> !op
    %r11:2 = transform.graft.structured.tile_using_for %overwritten tile_sizes [0, 3]
      : (!op) -> (!op, !op)

    %unchecked = transform.structured.match attributes {unchecked} in %root : (!op) -> !op
    %r12:2 = transform.graft.structured.tile_using_for %unchecked tile_sizes [0, 3] {graft.unchecked}
      : (!op) -> (!op, !op)

    %empty_loop = transform.structured.match attributes {empty_loop} in %root : (!op) -> !op
    %r13:2 = transform.graft.structured.tile_using_for %empty_loop tile_sizes [1]
      : (!op) -> (!op, !op)

    %hidden_index = transform.structured.match attributes {hidden_index} in %root : (!op) -> !op
    %r14:3 = transform.graft.structured.tile_using_for %hidden_index tile_sizes [1, 2]
      : (!op) -> (!op, !op, !op)

    %buffers = transform.structured.match attributes {buffers} in %root : (!op) -> !op
    %r15:2 = transform.graft.structured.tile_using_for %buffers tile_sizes [4] : (!op) -> (!op, !op)

    %padded = transform.structured.match attributes {padded} in %root : (!op) -> !op
    %r16:2 = transform.graft.structured.tile_using_for %padded tile_sizes [3] : (!op) -> (!op, !op)

    %softmax_rows = transform.structured.match attributes {softmax_rows} in %root : (!op) -> !op
    %r17:2 = transform.graft.structured.tile_using_for %softmax_rows tile_sizes [1]
      : (!op) -> (!op, !op)

    %unpacked = transform.structured.match attributes {unpacked} in %root : (!op) -> !op
    %r18:2 = transform.graft.structured.tile_using_for %unpacked tile_sizes [3]
      : (!op) -> (!op, !op)

    %folded_extent = transform.structured.match attributes {folded_extent} in %root : (!op) -> !op
    %r19:2 = transform.graft.structured.tile_using_for %folded_extent tile_sizes [3]
      : (!op) -> (!op, !op)

    %taken_back = transform.structured.match attributes {taken_back} in %root : (!op) -> !op
    transform.sequence %taken_back : !op failures(suppress) {
    ^bb0(%pad: !op):
    %r20:2 = transform.graft.structured.tile_using_for %pad tile_sizes [3] : (!op) -> (!op, !op)
    }
    transform.yield
  }
}
