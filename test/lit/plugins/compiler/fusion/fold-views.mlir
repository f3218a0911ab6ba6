// RUN: graft-opt %s --graft-interpreter | FileCheck %s

!op = !transform.any_op
#same = affine_map<(i) -> (i)>

module attributes {transform.with_named_sequence} {
  // CHECK-LABEL: @repeated_heads
  // CHECK: linalg.generic {{.*}} ins(%{{.*}}, %{{.*}} : tensor<2x3x4x8xf32>, tensor<2x3x8xf32>) outs(%{{.*}} : tensor<2x3x4xf32>)
  func.func @repeated_heads(%k: tensor<2x4x8xf32>, %q: tensor<6x8xf32>, %s: tensor<6x4xf32>) -> tensor<6x4xf32> {
    %e = tensor.empty() : tensor<2x3x4x8xf32>
    %b = linalg.broadcast ins(%k : tensor<2x4x8xf32>) outs(%e : tensor<2x3x4x8xf32>) dimensions = [1]
    %c = tensor.collapse_shape %b [[0, 1], [2], [3]] : tensor<2x3x4x8xf32> into tensor<6x4x8xf32>
    %r = linalg.batch_matvec ins(%c, %q : tensor<6x4x8xf32>, tensor<6x8xf32>) outs(%s : tensor<6x4xf32>) -> tensor<6x4xf32>
    return %r : tensor<6x4xf32>
  }

  // CHECK-LABEL: @slice
  // CHECK: %[[PART:.*]] = tensor.extract_slice %arg0[1] [3] [2]
  // CHECK: linalg.generic {{.*}} ins(%[[PART]] : tensor<3xf32>)
  func.func @slice(%x: tensor<8xf32>) -> tensor<3xf32> {
    %e = tensor.empty() : tensor<8xf32>
    %y = linalg.exp ins(%x : tensor<8xf32>) outs(%e : tensor<8xf32>) -> tensor<8xf32>
    %s = tensor.extract_slice %y[1] [3] [2] : tensor<8xf32> to tensor<3xf32>
    return %s : tensor<3xf32>
  }

  // CHECK-LABEL: @insertions
  // CHECK-NOT: insert_slice
  // CHECK: scf.if
  // CHECK-NEXT: tensor.extract %arg0
  // CHECK-NEXT: arith.negf
  // CHECK-NOT: insert_slice
  func.func @insertions(%a: tensor<3xf32>, %b: tensor<5xf32>) -> tensor<8xf32> {
    %n = linalg.negf ins(%a : tensor<3xf32>) outs(%a : tensor<3xf32>) -> tensor<3xf32>
    %e = tensor.empty() : tensor<8xf32>
    %first = tensor.insert_slice %n into %e[0] [3] [1] : tensor<3xf32> into tensor<8xf32>
    %second = tensor.insert_slice %b into %first[3] [5] [1] : tensor<5xf32> into tensor<8xf32>
    return %second : tensor<8xf32>
  }

  // CHECK-LABEL: @gap
  // CHECK-COUNT-2: tensor.insert_slice
  func.func @gap(%a: tensor<3xf32>, %whole: tensor<8xf32>) -> tensor<8xf32> {
    %first = tensor.insert_slice %a into %whole[0] [3] [1] : tensor<3xf32> into tensor<8xf32>
    %second = tensor.insert_slice %a into %first[5] [3] [1] : tensor<3xf32> into tensor<8xf32>
    return %second : tensor<8xf32>
  }

  // A table is shared unless a store could have changed what it is made from.
  // CHECK-LABEL: @tables
  // CHECK: math.exp
  // CHECK: math.absf
  // CHECK-NOT: math.exp
  // CHECK: math.absf
  func.func @tables(%fixed: memref<4xf32>, %changing: memref<4xf32>, %i: index) -> (f32, f32, f32) {
    %x = bufferization.to_tensor %fixed restrict : memref<4xf32> to tensor<4xf32>
    %y = bufferization.to_tensor %changing restrict : memref<4xf32> to tensor<4xf32>
    %e = tensor.empty() : tensor<4xf32>
    %a = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
        ins(%x : tensor<4xf32>) outs(%e : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %r = math.exp %in : f32
      linalg.yield %r : f32
    } -> tensor<4xf32>
    %b = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
        ins(%y : tensor<4xf32>) outs(%e : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %r = math.absf %in : f32
      linalg.yield %r : f32
    } -> tensor<4xf32>
    %first = tensor.extract %a[%i] : tensor<4xf32>
    %second = tensor.extract %b[%i] : tensor<4xf32>
    memref.store %first, %changing[%i] : memref<4xf32>
    %c = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
        ins(%x : tensor<4xf32>) outs(%e : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %r = math.exp %in : f32
      linalg.yield %r : f32
    } -> tensor<4xf32>
    %d = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
        ins(%y : tensor<4xf32>) outs(%e : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %r = math.absf %in : f32
      linalg.yield %r : f32
    } -> tensor<4xf32>
    %third = tensor.extract %c[%i] : tensor<4xf32>
    %fourth = tensor.extract %d[%i] : tensor<4xf32>
    return %second, %third, %fourth : f32, f32, f32
  }

  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %folded = transform.graft.structured.fold_views %functions : (!op) -> !op
    transform.yield
  }
}
