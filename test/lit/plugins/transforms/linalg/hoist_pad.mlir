// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t
// RUN: graft-opt %s --test-transform-dialect-erase-schedule | %{run} > %t.before
// RUN: %{run} < %t | diff %t.before -

// The range may be negative, and the slice may not exist unless the inner loop runs.
// CHECK-LABEL: func @range
// CHECK: %[[COUNT:.*]] = affine.max
// CHECK: tensor.empty(%[[COUNT]]) : tensor<?x4xi32>
// CHECK-NEXT: %[[PACKED:.*]] = scf.for
// CHECK: scf.if
// CHECK: tensor.pad
// CHECK-NOT: tensor.pad
// CHECK: tensor.extract_slice %[[PACKED]]
func.func @range(%a: tensor<8xi32>, %at: index, %n: index, %k: index, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %at to %n step %c3 {
    scf.for %j = %c0 to %k step %c1 {
      %e = tensor.extract_slice %a[%i] [3] [1] : tensor<8xi32> to tensor<3xi32>
      %p = tensor.pad %e low[0] high[1] {
      ^bb0(%d0: index):
        tensor.yield %pad : i32
      } {plain} : tensor<3xi32> to tensor<4xi32>
      %v = vector.transfer_read %p[%c0], %pad : tensor<4xi32>, vector<4xi32>
      vector.print %v : vector<4xi32>
    }
  } {outer}
  return
}

// CHECK-LABEL: func @rotated
// CHECK: linalg.transpose {{.*}} permutation = [1, 2, 0]
// CHECK: scf.for
// CHECK: linalg.transpose {{.*}} permutation = [2, 0, 1]
func.func @rotated(%a: tensor<2x2x2xi32>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %p = tensor.pad %a low[0, 0, 0] high[0, 1, 2] {
    ^bb0(%d0: index, %d1: index, %d2: index):
      tensor.yield %pad : i32
    } {rotated} : tensor<2x2x2xi32> to tensor<2x3x4xi32>
    %v = vector.transfer_read %p[%c0, %c0, %c0], %pad : tensor<2x3x4xi32>, vector<2x3x4xi32>
    vector.print %v : vector<2x3x4xi32>
  }
  return
}

// CHECK-LABEL: func @accumulator
// CHECK: %[[PADDED:.*]] = tensor.pad
// CHECK: %[[LAST:.*]] = scf.for {{.*}} = %[[PADDED]])
// CHECK-NEXT: linalg.matvec
// CHECK-NEXT: scf.yield
// CHECK: tensor.extract_slice %[[LAST]][0] [3] [1]
func.func @accumulator(%a: tensor<8xi32>, %m: tensor<4x4xi32>, %b: tensor<4xi32>, %pad: i32)
    -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%all = %a) -> tensor<8xi32> {
    %e = tensor.extract_slice %all[2] [3] [1] : tensor<8xi32> to tensor<3xi32>
    %p = tensor.pad %e low[0] high[1] {
    ^bb0(%d0: index):
      tensor.yield %pad : i32
    } {plain} : tensor<3xi32> to tensor<4xi32>
    %u = linalg.matvec ins(%m, %b : tensor<4x4xi32>, tensor<4xi32>) outs(%p : tensor<4xi32>)
      -> tensor<4xi32>
    %cut = tensor.extract_slice %u[0] [3] [1] : tensor<4xi32> to tensor<3xi32>
    %next = tensor.insert_slice %cut into %all[2] [3] [1] : tensor<3xi32> into tensor<8xi32>
    scf.yield %next : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %a = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : tensor<8xi32>
  %m = arith.constant dense<2> : tensor<4x4xi32>
  %b = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %r = call @accumulator(%a, %m, %b, %pad)
    : (tensor<8xi32>, tensor<4x4xi32>, tensor<4xi32>, i32) -> tensor<8xi32>
  %vr = vector.transfer_read %r[%c0], %pad : tensor<8xi32>, vector<8xi32>
  vector.print %vr : vector<8xi32>
  %far = arith.constant 100000000000 : index
  %end = arith.addi %far, %c3 : index
  %c5 = arith.constant 5 : index
  call @range(%a, %c1, %c5, %c1, %pad) : (tensor<8xi32>, index, index, index, i32) -> ()
  call @range(%a, %far, %c0, %c1, %pad) : (tensor<8xi32>, index, index, index, i32) -> ()
  call @range(%a, %far, %end, %c0, %pad) : (tensor<8xi32>, index, index, index, i32) -> ()
  %cube = arith.constant dense<[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]> : tensor<2x2x2xi32>
  call @rotated(%cube, %pad) : (tensor<2x2x2xi32>, i32) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {plain} in %root : (!op) -> !op
    %two = transform.param.constant 2 -> !transform.param<i64>
    %0 = transform.graft.structured.hoist_pad %t params(num_loops = %two)
      : (!op, !transform.param<i64>) -> !op
    %r = transform.structured.match attributes {rotated} in %root : (!op) -> !op
    %1 = transform.graft.structured.hoist_pad %r by 1 loops, transpose by [1, 2, 0] : (!op) -> !op
    transform.yield
  }
}
