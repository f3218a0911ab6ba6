// RUN: graft-opt %s --graft-expand-reshapes --expand-strided-metadata | FileCheck %s

// CHECK-LABEL: @steps_and_unit_dimensions
// CHECK: memref.reinterpret_cast {{.*}} offset: [1], sizes: [1], strides: [6]
func.func @steps_and_unit_dimensions(%a: memref<1x1x2xf32>) -> memref<1xf32, strided<[6], offset: 1>> {
  %view = memref.subview %a[0, 0, 1] [1, 1, 1] [3, 3, 1]
    : memref<1x1x2xf32> to memref<1xf32, strided<[6], offset: 1>>
  return %view : memref<1xf32, strided<[6], offset: 1>>
}
