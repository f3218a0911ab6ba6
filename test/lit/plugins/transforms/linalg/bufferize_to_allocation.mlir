// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t
// RUN: graft-opt %s --test-transform-dialect-erase-schedule | %{run} > %t.before
// RUN: %{run} < %t | diff %t.before -

// CHECK-LABEL: func @local
// CHECK: %[[BUFFER:.*]] = memref.alloc() : memref<4xi32>
// CHECK: linalg.generic {{.*}} outs(%[[BUFFER]]
// CHECK: memref.dealloc %[[BUFFER]]
// CHECK-NEXT: return
func.func @local(%a: tensor<3xi32>, %at: index) -> i32 {
  %p = tensor.pad %a low[0] high[1] {
  ^bb0(%i: index):
    %x = arith.index_cast %i : index to i32
    tensor.yield %x : i32
  } {heap} : tensor<3xi32> to tensor<4xi32>
  %r = tensor.extract %p[%at] : tensor<4xi32>
  return %r : i32
}

// The buffer is returned, and must get the elements of its source.
// CHECK-LABEL: func @returned
// CHECK: bufferization.materialize_in_destination %arg0
// CHECK-NOT: memref.dealloc
func.func @returned(%a: tensor<4xi32>, %x: i32, %at: index) -> tensor<4xi32> {
  %t = bufferization.alloc_tensor() copy(%a) {heap} : tensor<4xi32>
  %r = tensor.insert %x into %t[%at] : tensor<4xi32>
  return %r : tensor<4xi32>
}

// Folding makes this function return the buffer too.
// CHECK-LABEL: func @covered
// CHECK: memref.alloc()
// CHECK-NOT: memref.dealloc
func.func @covered(%a: tensor<4xi32>, %x: i32, %at: index) -> tensor<4xi32> {
  %t = tensor.insert %x into %a[%at] {heap} : tensor<4xi32>
  %r = tensor.insert_slice %t into %a[0] [4] [1] : tensor<4xi32> into tensor<4xi32>
  return %r : tensor<4xi32>
}

// The insertion must not overwrite the first buffer before the product reads it.
// CHECK-LABEL: func @stack
// CHECK: memref.alloca
// CHECK: linalg.add {{.*}} outs(%{{.*}} : memref<4xi32>)
// CHECK: memref.alloc()
// CHECK: linalg.mul {{.*}} outs(%{{.*}} : memref<4xi32>)
func.func @stack(%a: tensor<4xi32>, %x: i32, %at: index) -> tensor<4xi32> {
  %sum = linalg.add {stack} ins(%a, %a : tensor<4xi32>, tensor<4xi32>) outs(%a : tensor<4xi32>)
    -> tensor<4xi32>
  %other = tensor.insert %x into %sum[%at] : tensor<4xi32>
  %r = linalg.mul {stack} ins(%sum, %other : tensor<4xi32>, tensor<4xi32>) outs(%a : tensor<4xi32>)
    -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func @masked
// CHECK: %[[BUFFER:.*]] = memref.alloc()
// CHECK: vector.mask {{.*}} vector.transfer_write %arg1, %[[BUFFER]]
func.func @masked(%a: tensor<4xi32>, %v: vector<4xi32>, %at: index) -> tensor<4xi32> {
  %mask = vector.constant_mask [2] : vector<4xi1>
  %r = vector.mask %mask { vector.transfer_write %v, %a[%at] : vector<4xi32>, tensor<4xi32> }
    {heap} : vector<4xi1> -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func @destination
// CHECK: linalg.copy
// CHECK-NEXT: %[[NEW:.*]] = bufferization.to_tensor %{{.*}} restrict writable
// CHECK-NEXT: tensor.insert %arg1 into %[[NEW]]
func.func @destination(%a: tensor<4xi32>, %x: i32, %at: index) -> tensor<4xi32> {
  %r = tensor.insert %x into %a[%at] {destination} : tensor<4xi32>
  return %r : tensor<4xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %a = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %b = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %nine = arith.constant 9 : i32
  %nines = arith.constant dense<9> : vector<4xi32>
  %x = call @local(%a, %c3) : (tensor<3xi32>, index) -> i32
  vector.print %x : i32
  %r = call @returned(%b, %nine, %c1) : (tensor<4xi32>, i32, index) -> tensor<4xi32>
  %vr = vector.transfer_read %r[%c0], %pad : tensor<4xi32>, vector<4xi32>
  vector.print %vr : vector<4xi32>
  %s = call @stack(%b, %nine, %c1) : (tensor<4xi32>, i32, index) -> tensor<4xi32>
  %vs = vector.transfer_read %s[%c0], %pad : tensor<4xi32>, vector<4xi32>
  vector.print %vs : vector<4xi32>
  %m = call @masked(%b, %nines, %c1) : (tensor<4xi32>, vector<4xi32>, index) -> tensor<4xi32>
  %vm = vector.transfer_read %m[%c0], %pad : tensor<4xi32>, vector<4xi32>
  vector.print %vm : vector<4xi32>
  %d = call @destination(%b, %nine, %c1) : (tensor<4xi32>, i32, index) -> tensor<4xi32>
  %vd = vector.transfer_read %d[%c0], %pad : tensor<4xi32>, vector<4xi32>
  vector.print %vd : vector<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {heap} in %root : (!op) -> !op
    %0:2 = transform.graft.structured.bufferize_to_allocation %t {emit_dealloc} : !op
    %s = transform.structured.match attributes {stack} in %root : (!op) -> !op
    %1:2 = transform.graft.structured.bufferize_to_allocation %s {alloc_op = "memref.alloca"} : !op
    %d = transform.structured.match attributes {destination} in %root : (!op) -> !op
    %2:2 = transform.graft.structured.bufferize_to_allocation %d
      {bufferize_destination_only, memcpy_op = "linalg.copy"} : !op
    transform.yield
  }
}
