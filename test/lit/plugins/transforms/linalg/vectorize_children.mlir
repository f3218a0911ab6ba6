// RUN: graft-opt %s --transform-interpreter | FileCheck %s
// RUN: %{stock-linalg} %s --transform-interpreter | FileCheck %s

// CHECK-LABEL: func @matmul
// CHECK: vector.contract {{.*}} : vector<4x4xf16>, vector<4x4xf16> into vector<4x4xf32>
func.func @matmul(%a: tensor<4x4xf16>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<4x4xf16>, tensor<4x4xf16>)
                     outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}

// CHECK-LABEL: func @left_alone
// CHECK-NEXT: tensor.insert_slice
// CHECK-NEXT: tensor.insert_slice
// CHECK-NEXT: linalg.conv_2d
// CHECK-NEXT: return
func.func @left_alone(%a: tensor<3xi32>, %b: tensor<8xi32>, %d: tensor<?xi32>, %n: index,
                      %m: memref<3x3xf32>, %k: memref<2x2xf32>, %o: memref<2x2xf32>) -> tensor<8xi32> {
  %strided = tensor.insert_slice %a into %b[0] [3] [2] : tensor<3xi32> into tensor<8xi32>
  %dynamic = tensor.insert_slice %d into %strided[0] [%n] [1] : tensor<?xi32> into tensor<8xi32>
  linalg.conv_2d ins(%m, %k : memref<3x3xf32>, memref<2x2xf32>) outs(%o : memref<2x2xf32>)
  return %dynamic : tensor<8xi32>
}

// CHECK-LABEL: func @forwarded_read
// CHECK: %[[V:.*]] = vector.transfer_read %arg0
// CHECK: return %[[V]]
func.func @forwarded_read(%a: memref<?xi32>, %n: index, %pad: i32) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloc() : memref<4xi32>
  %part = memref.subview %buffer[0] [%n] [1] : memref<4xi32> to memref<?xi32, strided<[1]>>
  memref.copy %a, %part : memref<?xi32> to memref<?xi32, strided<[1]>>
  %v = vector.transfer_read %buffer[%c0], %pad : memref<4xi32>, vector<4xi32>
  return %v : vector<4xi32>
}

// CHECK-LABEL: func @shifted_copy
// CHECK: memref.copy
func.func @shifted_copy(%a: memref<?xi32>, %n: index, %pad: i32) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloc() : memref<4xi32>
  %part = memref.subview %buffer[1] [%n] [1] : memref<4xi32> to memref<?xi32, strided<[1], offset: 1>>
  memref.copy %a, %part : memref<?xi32> to memref<?xi32, strided<[1], offset: 1>>
  %v = vector.transfer_read %buffer[%c0], %pad : memref<4xi32>, vector<4xi32>
  return %v : vector<4xi32>
}

// CHECK-LABEL: func @filled_with_other_value
// CHECK: memref.copy
func.func @filled_with_other_value(%a: memref<?xi32>, %n: index, %pad: i32, %other: i32) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloc() : memref<4xi32>
  linalg.fill ins(%other : i32) outs(%buffer : memref<4xi32>)
  %part = memref.subview %buffer[0] [%n] [1] : memref<4xi32> to memref<?xi32, strided<[1]>>
  memref.copy %a, %part : memref<?xi32> to memref<?xi32, strided<[1]>>
  %v = vector.transfer_read %buffer[%c0], %pad : memref<4xi32>, vector<4xi32>
  return %v : vector<4xi32>
}

// CHECK-LABEL: func @source_overwritten
// CHECK: memref.copy
func.func @source_overwritten(%a: memref<?xi32>, %n: index, %pad: i32) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloc() : memref<4xi32>
  %part = memref.subview %buffer[0] [%n] [1] : memref<4xi32> to memref<?xi32, strided<[1]>>
  memref.copy %a, %part : memref<?xi32> to memref<?xi32, strided<[1]>>
  memref.store %pad, %a[%c0] : memref<?xi32>
  %v = vector.transfer_read %buffer[%c0], %pad : memref<4xi32>, vector<4xi32>
  return %v : vector<4xi32>
}

// CHECK-LABEL: func @forwarded_write
// CHECK: vector.transfer_write %arg2, %arg0
// CHECK-NOT: memref.copy
func.func @forwarded_write(%a: memref<?xi32>, %n: index, %v: vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloc() : memref<4xi32>
  %part = memref.subview %buffer[0] [%n] [1] : memref<4xi32> to memref<?xi32, strided<[1]>>
  vector.transfer_write %v, %buffer[%c0] : vector<4xi32>, memref<4xi32>
  memref.copy %part, %a : memref<?xi32, strided<[1]>> to memref<?xi32>
  return
}

// CHECK-LABEL: func @buffer_outlives_copy
// CHECK: memref.copy
func.func @buffer_outlives_copy(%a: memref<?xi32>, %n: index, %v: vector<4xi32>) -> memref<4xi32> {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloc() : memref<4xi32>
  %part = memref.subview %buffer[0] [%n] [1] : memref<4xi32> to memref<?xi32, strided<[1]>>
  vector.transfer_write %v, %buffer[%c0] : vector<4xi32>, memref<4xi32>
  memref.copy %part, %a : memref<?xi32, strided<[1]>> to memref<?xi32>
  return %buffer : memref<4xi32>
}

// The row that is read is not in the pad's source.
// CHECK-LABEL: func @read_in_padding
// CHECK-NOT: vector.transfer_read %arg0[%arg1
// CHECK: vector.transfer_read %{{.*}}[%arg1, %{{.*}} : tensor<4x4xi32>, vector<4xi32>
func.func @read_in_padding(%a: tensor<2x4xi32>, %row: index, %value: i32) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %padded = tensor.pad %a low[0, 0] high[2, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %value : i32
  } : tensor<2x4xi32> to tensor<4x4xi32>
  %v = vector.transfer_read %padded[%row, %c0], %value {in_bounds = [true]} : tensor<4x4xi32>, vector<4xi32>
  return %v : vector<4xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %funcs = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %0 = transform.graft.structured.vectorize_children_and_apply_patterns %funcs
        {vectorize_padding, fold_type_extensions_into_contract} : (!op) -> !op
    transform.yield
  }
}
