// Ops on memref arguments, with a view, a temporary and a call.
!m = memref<5x5xf32>
func.func private @square(%a: !m, %c: !m) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : !m)
  linalg.matmul ins(%a, %a : !m, !m) outs(%c : !m)
  return
}

func.func @buffers(%a: !m, %b: !m, %c: !m) {
  %t = memref.alloc() : !m
  call @square(%a, %t) : (!m, !m) -> ()
  linalg.add ins(%t, %b : !m, !m) outs(%a : !m)
  linalg.softmax dimension(0) ins(%b : !m) outs(%b : !m)
  %from = memref.subview %t[1, 0] [2, 3] [1, 2] : !m to memref<2x3xf32, strided<[5, 2], offset: 5>>
  %to = memref.subview %c[3, 1] [2, 3] [1, 1] : !m to memref<2x3xf32, strided<[5, 1], offset: 16>>
  memref.copy %from, %to : memref<2x3xf32, strided<[5, 2], offset: 5>> to memref<2x3xf32, strided<[5, 1], offset: 16>>
  memref.dealloc %t : !m
  return
}
