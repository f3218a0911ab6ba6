// RUN: graft-opt %s --graft-launch-control-flow=analyze | FileCheck %s
// RUN: graft-run %s --config=cuda --device=sim --check --entry=scratch
// RUN: graft-run %s --config=cuda --device=sim --check --entry=carried
// RUN: graft-run %s --config=cuda --device=sim --check --entry=partly_filled

// CHECK-LABEL: @scratch
// CHECK: gpu.launch {{.*}} threads({{.*}}) in (%{{.*}} = %c64
// CHECK: memref.alloca() : memref<4xf32>
func.func @scratch(%a: memref<6x4xf32>, %b: memref<6x4xf32>) {
  %c3 = arith.constant 3 : index
  %row = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 4 {
      %x = memref.load %a[%i, %j] : memref<6x4xf32>
      memref.store %x, %row[%j] : memref<4xf32>
    }
    affine.for %j = 0 to 4 {
      %k = arith.subi %c3, %j : index
      %x = memref.load %row[%k] : memref<4xf32>
      memref.store %x, %b[%i, %j] : memref<6x4xf32>
    }
  }
  return
}

// CHECK-LABEL: @carried
// CHECK: gpu.launch {{.*}} threads({{.*}}) in (%{{.*}} = %c1{{[_,]}}
func.func @carried(%a: memref<8xf32>) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c1 to %c8 step %c1 {
    %before = arith.subi %i, %c1 : index
    %x = memref.load %a[%before] : memref<8xf32>
    %y = arith.negf %x : f32
    memref.store %y, %a[%i] : memref<8xf32>
  }
  return
}

// The last element of the buffer goes from one iteration to the next.
// CHECK-LABEL: @partly_filled
// CHECK: gpu.launch {{.*}} threads({{.*}}) in (%{{.*}} = %c1{{[_,]}}
func.func @partly_filled(%a: memref<6x4xf32>, %b: memref<6xf32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %row = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 3 {
      %x = memref.load %a[%i, %j] : memref<6x4xf32>
      memref.store %x, %row[%j] : memref<4xf32>
    }
    %own = memref.load %row[%c0] : memref<4xf32>
    %last = memref.load %row[%c3] : memref<4xf32>
    %is_first = arith.cmpi eq, %i, %c0 : index
    %x = arith.select %is_first, %own, %last : f32
    memref.store %x, %b[%i] : memref<6xf32>
    memref.store %own, %row[%c3] : memref<4xf32>
  }
  return
}

// CHECK-LABEL: @structured
// CHECK: gpu.launch {{.*}} threads({{.*}}) in (%{{.*}} = %c1{{[_,]}}
func.func @structured(%a: memref<4xf32>) {
  affine.for %i = 0 to 3 {
    linalg.add ins(%a, %a : memref<4xf32>, memref<4xf32>) outs(%a : memref<4xf32>)
  }
  return
}
