!op = !transform.any_op
func.func @f(%x: f32) -> f32 {
  %a = memref.alloca() {alignment = 16} : memref<f32>
  memref.store %x, %a[] : memref<f32>
  %y = memref.load %a[] : memref<f32>
  return %y : f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %a = transform.structured.match ops{["memref.alloca"]} in %root
      : (!op) -> !transform.op<"memref.alloca">
    %get, %global = transform.graft.memref.alloca_to_global %a
      : (!transform.op<"memref.alloca">) -> (!op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%x: f32, %out: memref<5xf32>) {
  %temporary = memref.alloc() : memref<5xf32>
  linalg.fill ins(%x : f32) outs(%temporary : memref<5xf32>)
  memref.copy %temporary, %out : memref<5xf32> to memref<5xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %copy = transform.structured.match ops{["memref.copy"]} in %root : (!op) -> !op
    transform.graft.memref.elide_copy %copy : !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%v: vector<4xf32>, %i: index, %out: memref<16xf32>) {
  %half = memref.subview %out[8] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1], offset: 8>>
  vector.transfer_write %v, %half[%i] {in_bounds = [true]} : vector<4xf32>, memref<8xf32, strided<[1], offset: 8>>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %write = transform.structured.match ops{["vector.transfer_write"]} in %root : (!op) -> !op
    transform.graft.memref.fold_subviews %write : !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<4xf32>, %b: memref<4xf32>) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    memref.copy %a, %t : memref<4xf32> to memref<4xf32>
    memref.copy %t, %b : memref<4xf32> to memref<4xf32>
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["memref.alloc"]} in %root
      : (!op) -> !transform.op<"memref.alloc">
    %new = transform.graft.memref.multibuffer %t {factor = 2}
      : (!transform.op<"memref.alloc">) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%v: vector<8xf32>, %out: memref<5xf32>) {
  %c0 = arith.constant 0 : index
  %padded = memref.alloc() : memref<8xf32>
  vector.transfer_write %v, %padded[%c0] {in_bounds = [true]} : vector<8xf32>, memref<8xf32>
  %part = memref.subview %padded[0] [5] [1] : memref<8xf32> to memref<5xf32, strided<[1]>>
  memref.copy %part, %out : memref<5xf32, strided<[1]>> to memref<5xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %alloc = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !op
    %trimmed = transform.graft.memref.trim_alloc %alloc : (!op) -> !op
    transform.yield
  }
}
