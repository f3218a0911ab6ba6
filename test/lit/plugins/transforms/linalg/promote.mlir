// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule | diff - %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT

!part = memref<4xi32, strided<[1]>>
!tile = memref<?xi32, strided<[1]>>

// The elements that the op skips survive the copy back.
// CHECK-LABEL: func @partly_written
// CHECK: memref.alloca() {alignment = 32 : i64} : memref<16xi8>
// OUT: ( 7, 2, 7, 4, 5 )
func.func @partly_written(%a: memref<5xi32>) {
  %sevens = memref.alloca() : memref<2xi32>
  %seven = arith.constant 7 : i32
  linalg.fill ins(%seven : i32) outs(%sevens : memref<2xi32>)
  %part = memref.subview %a[0] [4] [1] : memref<5xi32> to !part
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>],
                  iterator_types = ["parallel"]}
      ins(%sevens : memref<2xi32>) outs(%part : !part) attrs = {stack} {
  ^bb0(%x: i32, %out: i32):
    linalg.yield %x : i32
  }
  return
}

// CHECK-LABEL: func @full_tiles
// CHECK-COUNT-2: linalg.fill
// CHECK: linalg.dot {{.*}} : memref<?xi32>, memref<?xi32>)
// OUT-NEXT: 102
func.func @full_tiles(%a: memref<5xi32>, %limit: index, %sum: memref<i32>) {
  %n = affine.min affine_map<(i) -> (i, 4)>(%limit)
  %tile = memref.subview %a[0] [%n] [1] : memref<5xi32> to !tile
  linalg.dot {full} ins(%tile, %tile : !tile, !tile) outs(%sum : memref<i32>)
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %a = memref.alloca() : memref<5xi32>
  %sum = memref.alloca() : memref<i32>
  %numbers = arith.constant dense<[1, 2, 3, 4, 5]> : vector<5xi32>
  vector.transfer_write %numbers, %a[%c0] : vector<5xi32>, memref<5xi32>
  memref.store %zero, %sum[] : memref<i32>
  call @partly_written(%a) : (memref<5xi32>) -> ()
  %v = vector.transfer_read %a[%c0], %zero : memref<5xi32>, vector<5xi32>
  vector.print %v : vector<5xi32>
  call @full_tiles(%a, %c3, %sum) : (memref<5xi32>, index, memref<i32>) -> ()
  %s = memref.load %sum[] : memref<i32>
  vector.print %s : i32
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %bytes = transform.param.constant 32 : i64 -> !transform.any_param
    %stack = transform.structured.match attributes {stack} in %root : (!op) -> !op
    %0 = transform.graft.structured.promote %stack
        params(alignment = %bytes : !transform.any_param) {use_alloca} : (!op) -> !op
    %full = transform.structured.match attributes {full} in %root : (!op) -> !op
    %1 = transform.graft.structured.promote %full {use_full_tiles_by_default} : (!op) -> !op
    transform.yield
  }
}
