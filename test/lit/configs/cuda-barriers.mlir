// RUN: graft-opt %s --config=reference-cuda --emit=llvm | FileCheck %s

// Threads pass values through %b, so each store must stay before its barrier.
// CHECK: define {{.*}}(ptr noalias readonly {{[^,]*}}, ptr align
func.func @f(%a: memref<2xi32>, %b: memref<2xi32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %mine = memref.load %a[%tx] : memref<2xi32>
    memref.store %mine, %b[%tx] : memref<2xi32>
    gpu.barrier
    %other = arith.xori %tx, %c1 : index
    %theirs = memref.load %b[%other] : memref<2xi32>
    gpu.barrier
    memref.store %theirs, %b[%tx] : memref<2xi32>
    gpu.terminator
  }
  return
}
