// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t
// RUN: graft-opt %s --test-transform-dialect-erase-schedule | %{run} > %t.before
// RUN: %{run} < %t | diff %t.before -

// The init of the first consumer is made after the loop, from the size of its result.
// CHECK-LABEL: func @chain
// CHECK: tensor.empty
// CHECK: %[[R:.*]]:3 = scf.forall
// CHECK: linalg.add
// CHECK: linalg.mul
// CHECK: linalg.sub
// CHECK: scf.forall.in_parallel
// CHECK: return %[[R]]#2
func.func @chain(%a: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %p = linalg.add {threads} ins(%a, %a : tensor<?xi32>, tensor<?xi32>) outs(%a : tensor<?xi32>)
    -> tensor<?xi32>
  %n = tensor.dim %p, %c0 : tensor<?xi32>
  %e = tensor.empty(%n) : tensor<?xi32>
  %q = linalg.mul {consumer} ins(%p, %a : tensor<?xi32>, tensor<?xi32>) outs(%e : tensor<?xi32>)
    -> tensor<?xi32>
  %r = linalg.sub {consumer} ins(%q, %p : tensor<?xi32>, tensor<?xi32>) outs(%q : tensor<?xi32>)
    -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// One loop after another can add up a row.
// CHECK-LABEL: func @row_sums
// CHECK: scf.for
// CHECK: scf.for
// CHECK: linalg.generic
// CHECK: scf.yield
func.func @row_sums(%a: tensor<3x3xi32>, %b: tensor<3xi32>) -> tensor<3xi32> {
  %p = linalg.matmul {rows} ins(%a, %a : tensor<3x3xi32>, tensor<3x3xi32>)
                     outs(%a : tensor<3x3xi32>) -> tensor<3x3xi32>
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]}
      ins(%p : tensor<3x3xi32>) outs(%b : tensor<3xi32>) attrs = {consumer} {
  ^bb0(%x: i32, %old: i32):
    %s = arith.addi %x, %old : i32
    linalg.yield %s : i32
  } -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// The tiles of the product are written again for each part of its sum.
// CHECK-LABEL: func @repeated
// CHECK: linalg.matmul
// CHECK: %[[INIT:.*]] = tensor.extract_slice %arg0
// CHECK: linalg.generic {{.*}} outs(%[[INIT]]
func.func @repeated(%a: tensor<3x3xi32>) -> tensor<3x3xi32> {
  %p = linalg.matmul {sums} ins(%a, %a : tensor<3x3xi32>, tensor<3x3xi32>)
                     outs(%a : tensor<3x3xi32>) -> tensor<3x3xi32>
  %r = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>]}
      ins(%p : tensor<3x3xi32>) outs(%a : tensor<3x3xi32>) attrs = {consumer} {
  ^bb0(%x: i32, %old: i32):
    %s = arith.addi %x, %old : i32
    linalg.yield %s : i32
  } -> tensor<3x3xi32>
  return %r : tensor<3x3xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %a = arith.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]> : tensor<3x3xi32>
  %b = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %any = tensor.cast %b : tensor<3xi32> to tensor<?xi32>
  %c = call @chain(%any) : (tensor<?xi32>) -> tensor<?xi32>
  %vc = vector.transfer_read %c[%c0], %pad : tensor<?xi32>, vector<3xi32>
  vector.print %vc : vector<3xi32>
  %s = call @row_sums(%a, %b) : (tensor<3x3xi32>, tensor<3xi32>) -> tensor<3xi32>
  %vs = vector.transfer_read %s[%c0], %pad : tensor<3xi32>, vector<3xi32>
  vector.print %vs : vector<3xi32>
  %r = call @repeated(%a) : (tensor<3x3xi32>) -> tensor<3x3xi32>
  %vr = vector.transfer_read %r[%c0, %c0], %pad : tensor<3x3xi32>, vector<3x3xi32>
  vector.print %vr : vector<3x3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {threads} in %root : (!op) -> !op
    %0:2 = transform.graft.structured.tile_using_forall %t tile_sizes [2] : (!op) -> (!op, !op)
    %r = transform.structured.match attributes {rows} in %root : (!op) -> !op
    %1:3 = transform.graft.structured.tile_using_for %r tile_sizes [2, 2]
      : (!op) -> (!op, !op, !op)
    %s = transform.structured.match attributes {sums} in %root : (!op) -> !op
    %2:3 = transform.graft.structured.tile_using_for %s tile_sizes [2, 0, 2]
      : (!op) -> (!op, !op, !op)
    %loops = transform.merge_handles %0#1, %1#1, %2#1 : !op
    %c = transform.structured.match attributes {consumer} in %root : (!op) -> !op
    %3:2 = transform.graft.structured.fuse_consumer %c into %loops : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
