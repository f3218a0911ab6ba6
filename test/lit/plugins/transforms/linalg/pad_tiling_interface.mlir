// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t
// RUN: graft-opt %s --test-transform-dialect-erase-schedule | %{run} > %t.before
// RUN: %{run} < %t | diff %t.before -

// CHECK-LABEL: func @product
// CHECK: arith.constant 1 : i32
// CHECK: ins(%{{.*}} : tensor<6xi32>)
func.func @product(%a: tensor<4xi32>, %b: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {iterator_types = ["reduction"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> ()>]}
      ins(%a : tensor<4xi32>) outs(%b : tensor<i32>) attrs = {multiple} {
  ^bb0(%x: i32, %old: i32):
    %p = arith.muli %x, %old : i32
    linalg.yield %p : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

// The input is larger than the padded loops need.
// CHECK-LABEL: func @window
// CHECK: linalg.conv_1d {{.*}} : tensor<8xi32>, tensor<4xi32>) outs(%{{.*}} : tensor<3xi32>)
func.func @window(%a: tensor<8xi32>, %w: tensor<4xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.conv_1d {multiple} ins(%a, %w : tensor<8xi32>, tensor<4xi32>)
                      outs(%b : tensor<2xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: func @unbounded
// CHECK: affine.max
func.func @unbounded(%a: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.add {size} ins(%a, %a : tensor<?xi32>, tensor<?xi32>) outs(%a : tensor<?xi32>)
    -> tensor<?xi32>
  return %r : tensor<?xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %a = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : tensor<8xi32>
  %b = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %one = arith.constant dense<1> : tensor<i32>
  %ones = arith.constant dense<1> : tensor<2xi32>
  %0 = call @product(%b, %one) : (tensor<4xi32>, tensor<i32>) -> tensor<i32>
  %x = tensor.extract %0[] : tensor<i32>
  vector.print %x : i32
  %w = call @window(%a, %b, %ones) : (tensor<8xi32>, tensor<4xi32>, tensor<2xi32>) -> tensor<2xi32>
  %vw = vector.transfer_read %w[%c0], %pad : tensor<2xi32>, vector<2xi32>
  vector.print %vw : vector<2xi32>
  %any = tensor.cast %b : tensor<4xi32> to tensor<?xi32>
  %u = call @unbounded(%any) : (tensor<?xi32>) -> tensor<?xi32>
  %vu = vector.transfer_read %u[%c0], %pad : tensor<?xi32>, vector<4xi32>
  vector.print %vu : vector<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {multiple} in %root : (!op) -> !op
    %three = transform.param.constant 3 -> !transform.param<i64>
    %0:2 = transform.graft.structured.pad_tiling_interface %t to padding_sizes [%three]
      pad_to_multiple_of : (!op, !transform.param<i64>) -> (!op, !op)
    %s = transform.structured.match attributes {size} in %root : (!op) -> !op
    %1:2 = transform.graft.structured.pad_tiling_interface %s to padding_sizes [3]
      : (!op) -> (!op, !op)
    transform.yield
  }
}
