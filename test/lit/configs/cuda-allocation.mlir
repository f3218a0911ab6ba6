// RUN: not graft-opt %s --config=cuda --emit=ptx 2>&1 | FileCheck %s

func.func @f(%a: memref<64xf32>, %i: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%x, %y, %z) in (%0 = %c1, %1 = %c1, %2 = %c1)
             threads(%t, %u, %v) in (%3 = %c1, %4 = %c1, %5 = %c1) {
    // CHECK: cuda-allocation.mlir:[[@LINE+1]]:{{.*}} error: a kernel allocates device memory
    %scratch = memref.alloc() : memref<64xf32>
    %first = memref.load %a[%t] : memref<64xf32>
    memref.store %first, %scratch[%i] : memref<64xf32>
    %second = memref.load %scratch[%t] : memref<64xf32>
    memref.store %second, %a[%t] : memref<64xf32>
    gpu.terminator
  }
  return
}
