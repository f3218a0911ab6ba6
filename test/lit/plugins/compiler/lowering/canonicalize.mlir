// RUN: graft-opt %s --pass-pipeline='builtin.module(graft-canonicalize)' | FileCheck %s

// CHECK-LABEL: func @folds
// CHECK-NEXT: %[[FIVE:.*]] = arith.constant dense<5> : tensor<2x4xi32>
// CHECK-NEXT: %[[INSERTED:.*]] = tensor.insert_slice
// CHECK-NEXT: return %[[FIVE]], %[[INSERTED]]
func.func @folds(%a: tensor<2xi32>, %b: tensor<4xi32>) -> (tensor<2x4xi32>, tensor<4xi32>) {
  %five = arith.constant 5 : i32
  %splat = arith.constant dense<5> : tensor<6xi32>
  %empty = tensor.empty() : tensor<2x4xi32>
  %packed = linalg.pack %splat padding_value(%five : i32) inner_dims_pos = [0] inner_tiles = [4]
      into %empty : tensor<6xi32> -> tensor<2x4xi32>
  %r = scf.forall (%i) in (1) shared_outs(%o = %b) -> tensor<4xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %a into %o[%i] [2] [1] : tensor<2xi32> into tensor<4xi32>
    }
  }
  return %packed, %r : tensor<2x4xi32>, tensor<4xi32>
}

// CHECK-LABEL: func @xor_with_itself
// CHECK-NEXT: arith.xori
func.func @xor_with_itself(%x: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.xori %x, %x : tensor<?xi32>
  return %r : tensor<?xi32>
}

// CHECK-LABEL: func @unused_output_is_a_source
// CHECK: tensor.parallel_insert_slice
func.func @unused_output_is_a_source(%a: tensor<2xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r:2 = scf.forall (%i) = (0) to (4) step (2) shared_outs(%o = %a, %p = %b)
      -> (tensor<2xi32>, tensor<4xi32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %o into %p[%i] [2] [1] : tensor<2xi32> into tensor<4xi32>
    }
  }
  return %r#1 : tensor<4xi32>
}

// CHECK-LABEL: func @other_dynamic_constants
// CHECK-NOT: arith.constant
// CHECK: return
func.func @other_dynamic_constants(%a: tensor<?xi32>, %b: tensor<?xi32>) -> (tensor<?xi1>, tensor<?xi32>) {
  %same = arith.cmpi eq, %a, %a : tensor<?xi32>
  %difference = arith.subi %a, %b : tensor<?xi32>
  %negated = arith.subi %difference, %a : tensor<?xi32>
  return %same, %negated : tensor<?xi1>, tensor<?xi32>
}

// CHECK-LABEL: func @range_overflows
// CHECK: scf.for
func.func @range_overflows() {
  %lower = arith.constant -100 : i8
  %upper = arith.constant 100 : i8
  %step = arith.constant 50 : i8
  scf.for %i = %lower to %upper step %step : i8 {
    vector.print %i : i8
  }
  return
}

// CHECK-LABEL: func @lossy_casts
// CHECK-COUNT-2: arith.index_cast %
// CHECK-COUNT-2: arith.index_castui
// CHECK-NEXT: arith.sitofp %{{.*}} to f32
// CHECK-NEXT: arith.truncf
// CHECK-NEXT: arith.uitofp %{{.*}} to f32
// CHECK-NEXT: arith.truncf
// CHECK-NEXT: return %{{.*}}, %arg1 :
func.func @lossy_casts(%i: index, %n: i32) -> (index, index, bf16, bf16, i32) {
  %a = arith.index_cast %i : index to i8
  %b = arith.index_cast %a : i8 to index
  %c = arith.index_castui %i : index to i8
  %d = arith.index_castui %c : i8 to index
  %e = arith.sitofp %n : i32 to f32
  %f = arith.truncf %e : f32 to bf16
  %g = arith.uitofp %n : i32 to f32
  %h = arith.truncf %g : f32 to bf16
  %wide = arith.index_cast %n : i32 to index
  %back = arith.index_cast %wide : index to i32
  return %b, %d, %f, %h, %back : index, index, bf16, bf16, i32
}

// CHECK-LABEL: func @converting_copy_of_fill
// CHECK: linalg.copy
func.func @converting_copy_of_fill(%x: i8, %a: tensor<3xi8>, %b: tensor<3xi32>) -> tensor<3xi32> {
  %filled = linalg.fill ins(%x : i8) outs(%a : tensor<3xi8>) -> tensor<3xi8>
  %r = linalg.copy ins(%filled : tensor<3xi8>) outs(%b : tensor<3xi32>) -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// CHECK-LABEL: func @insert_drops_last_unit_dim
// CHECK-NOT: tensor.cast
// CHECK: return
func.func @insert_drops_last_unit_dim(%t: tensor<4x8x4xi32>, %s: tensor<1x3xi32>)
    -> (tensor<4x8x4xi32>, tensor<4x8x4xi32>) {
  %c3 = arith.constant 3 : index
  %a = tensor.insert_slice %s into %t[%c3, 0, 0] [1, 3, 1] [1, 1, 1] : tensor<1x3xi32> into tensor<4x8x4xi32>
  %b = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4x8x4xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%c3, 0, %i] [1, 3, 1] [1, 1, 1] : tensor<1x3xi32> into tensor<4x8x4xi32>
    }
  }
  return %a, %b : tensor<4x8x4xi32>, tensor<4x8x4xi32>
}

// CHECK-LABEL: func @unpack_is_cut
// CHECK: linalg.unpack
// CHECK: tensor.extract_slice
func.func @unpack_is_cut(%p: tensor<4x2x4xf32>, %d: tensor<4x8xf32>) -> tensor<3x7xf32> {
  %u = linalg.unpack %p inner_dims_pos = [1] inner_tiles = [4] into %d : tensor<4x2x4xf32> -> tensor<4x8xf32>
  %r = tensor.extract_slice %u[0, 0] [3, 7] [1, 1] : tensor<4x8xf32> to tensor<3x7xf32>
  return %r : tensor<3x7xf32>
}

// CHECK-LABEL: func @unpack_of_pack
// CHECK: %[[SHORTER:.*]] = linalg.unpack
// CHECK-NEXT: return %[[SHORTER]], %arg0
func.func @unpack_of_pack(%a: tensor<?xf32>, %p: tensor<?x4xf32>, %d: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %packed = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %p : tensor<?xf32> -> tensor<?x4xf32>
  %shorter = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<?x4xf32> -> tensor<?xf32>
  %whole = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [4] into %a : tensor<?x4xf32> -> tensor<?xf32>
  return %shorter, %whole : tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: func @cast_of_broadcast
// CHECK-NEXT: vector.broadcast %arg0 : vector<4x1xi32> to vector<4x4x1xi32>
// CHECK-NEXT: vector.shape_cast
// CHECK-NEXT: vector.broadcast %arg0 : vector<4x1xi32> to vector<6x4x1xi32>
// CHECK-NEXT: return
func.func @cast_of_broadcast(%a: vector<4x1xi32>) -> (vector<4x4xi32>, vector<6x4x1xi32>) {
  %rows = vector.broadcast %a : vector<4x1xi32> to vector<4x4x1xi32>
  %square = vector.shape_cast %rows : vector<4x4x1xi32> to vector<4x4xi32>
  %many = vector.broadcast %a : vector<4x1xi32> to vector<2x3x4x1xi32>
  %merged = vector.shape_cast %many : vector<2x3x4x1xi32> to vector<6x4x1xi32>
  return %square, %merged : vector<4x4xi32>, vector<6x4x1xi32>
}

// CHECK-LABEL: func @masked_transfers
// CHECK: %[[FULL:.*]] = vector.transfer_write
// CHECK: vector.mask %{{.*}} { vector.transfer_read %[[FULL]]
// CHECK: vector.mask %{{.*}} { vector.transfer_write %{{.*}}, %[[FULL]]
// CHECK: vector.mask %{{.*}} { vector.transfer_write %{{.*}}, %arg1
!t = tensor<4xf32>
!v = vector<4xf32>
func.func @masked_transfers(%s: !t, %t: !t, %v: !v, %pad: f32, %m: vector<4xi1>) -> (!v, !t, !t) {
  %c0 = arith.constant 0 : index
  %full = vector.transfer_write %v, %t[%c0] {in_bounds = [true]} : !v, !t
  %read = vector.mask %m { vector.transfer_read %full[%c0], %pad {in_bounds = [true]} : !t, !v } : vector<4xi1> -> !v
  %other = vector.transfer_read %s[%c0], %pad {in_bounds = [true]} : !t, !v
  %sum = arith.addf %v, %v : !v
  %over = vector.mask %m { vector.transfer_write %sum, %full[%c0] {in_bounds = [true]} : !v, !t } : vector<4xi1> -> !t
  %copy = vector.mask %m { vector.transfer_write %other, %t[%c0] {in_bounds = [true]} : !v, !t } : vector<4xi1> -> !t
  return %read, %over, %copy : !v, !t, !t
}

// MLIR's own pass leaves each of these invalid.

// CHECK-LABEL: func @cast_into_mask
// CHECK: vector.mask {{.*}} { vector.transfer_write {{.*}} tensor<?xf32> }
func.func @cast_into_mask(%a: tensor<2xf32>, %v: vector<4xf32>, %m: vector<4xi1>, %i: index) -> tensor<?xf32> {
  %any = tensor.cast %a : tensor<2xf32> to tensor<?xf32>
  %r = vector.mask %m { vector.transfer_write %v, %any[%i] : vector<4xf32>, tensor<?xf32> }
    : vector<4xi1> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: func @empty_slice
// CHECK: scf.forall.in_parallel
// CHECK-NEXT: tensor.parallel_insert_slice
func.func @empty_slice(%a: tensor<?x?xi32>, %b: tensor<8x0xi32>, %n: index) -> tensor<8x0xi32> {
  %c0 = arith.constant 0 : index
  %r = scf.forall (%i) in (4) shared_outs(%out = %b) -> tensor<8x0xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %a into %out[%i, %c0] [%n, %c0] [1, 1] : tensor<?x?xi32> into tensor<8x0xi32>
    }
  }
  return %r : tensor<8x0xi32>
}

// CHECK-LABEL: func @unit_dimensions
// CHECK: memref.subview {{.*}} to memref<1x4xf32
func.func @unit_dimensions(%a: memref<1x4x2x1xf32>, %row: memref<1x4xf32>) {
  %c0 = arith.constant 0 : index
  %any = memref.cast %a : memref<1x4x2x1xf32> to memref<1x4x?x?xf32>
  %part = memref.subview %any[%c0, %c0, %c0, %c0] [1, 4, 1, 1] [1, 1, 1, 1]
    : memref<1x4x?x?xf32> to memref<1x4xf32, strided<[?, ?], offset: ?>>
  linalg.copy ins(%row : memref<1x4xf32>) outs(%part : memref<1x4xf32, strided<[?, ?], offset: ?>>)
  return
}

// CHECK-LABEL: func @empty_subview
// CHECK: memref.subview {{.*}} : memref<?xf32>
func.func @empty_subview(%a: memref<3xf32>) -> memref<0xf32, strided<[1], offset: 3>> {
  %any = memref.cast %a : memref<3xf32> to memref<?xf32>
  %none = memref.subview %any[3] [0] [1] : memref<?xf32> to memref<0xf32, strided<[1], offset: 3>>
  return %none : memref<0xf32, strided<[1], offset: 3>>
}
