// RUN: graft-opt %s --split-input-file --graft-interpreter=strict=true | FileCheck %s

// Handles follow the rewriting, and CSE takes turns with it.
// CHECK-LABEL: func @merge
// CHECK-NEXT: %[[R:.*]] = arith.muli %arg0, %arg0 {kept}
// CHECK-NEXT: return %[[R]]
func.func @merge(%x: i32) -> i32 {
  %a = arith.muli %x, %x : i32
  %b = arith.muli %x, %x : i32
  %both = arith.andi %a, %b : i32
  return %both : i32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %products = transform.structured.match ops{["arith.muli"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.canonicalization
    } {apply_cse} : !op
    transform.annotate %products "kept" : !op
    transform.yield
  }
}

// -----

// Only the ops in a target are rewritten, and a limit can be a param.
// CHECK-LABEL: func @in_loops
// CHECK: arith.addi
// CHECK: scf.for %[[I:.*]] =
// CHECK-NEXT: vector.print %[[I]]
// CHECK: scf.for %[[J:.*]] =
// CHECK-NEXT: vector.print %[[J]]
func.func @in_loops(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %outside = arith.addi %n, %c0 : index
  scf.for %i = %c0 to %n step %n {
    %x = arith.addi %i, %c0 : index
    vector.print %x : index
  }
  scf.for %j = %c0 to %n step %n {
    %x = arith.addi %j, %c0 : index
    vector.print %x : index
  }
  return %outside : index
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loops = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %limit = transform.param.constant 5 : i64 -> !transform.any_param
    transform.graft.apply_patterns to %loops {} params(max_num_rewrites = %limit : !transform.any_param) : !op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @pad_of_untiled_dim
// CHECK: tensor.pad
// CHECK-LABEL: func @pad_of_tiled_dim
// CHECK-NEXT: linalg.pack %arg0 padding_value
func.func @pad_of_untiled_dim(%a: tensor<2x4xi32>, %b: tensor<3x2x2xi32>, %x: i32) -> tensor<3x2x2xi32> {
  %p = tensor.pad %a low[0, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : i32
  } : tensor<2x4xi32> to tensor<3x4xi32>
  %r = linalg.pack %p inner_dims_pos = [1] inner_tiles = [2] into %b : tensor<3x4xi32> -> tensor<3x2x2xi32>
  return %r : tensor<3x2x2xi32>
}

func.func @pad_of_tiled_dim(%a: tensor<3x3xi32>, %b: tensor<3x2x2xi32>, %x: i32) -> tensor<3x2x2xi32> {
  %p = tensor.pad %a low[0, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : i32
  } : tensor<3x3xi32> to tensor<3x4xi32>
  %r = linalg.pack %p inner_dims_pos = [1] inner_tiles = [2] into %b : tensor<3x4xi32> -> tensor<3x2x2xi32>
  return %r : tensor<3x2x2xi32>
}

// CHECK-LABEL: func @no_transposes
// CHECK: %[[FIRST:.*]] = linalg.generic
// CHECK: linalg.pack %[[FIRST]]
// CHECK: linalg.generic
#maps = {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
         iterator_types = ["parallel", "parallel"]}
!square = tensor<2x2xi32>
func.func @no_transposes(%a: !square, %b: tensor<1x2x2xi32>, %x: i32) -> (tensor<1x2x2xi32>, !square) {
  %first = linalg.generic #maps ins(%a : !square) outs(%a : !square) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %x : i32
  } -> !square
  %packed = linalg.pack %first inner_dims_pos = [0] inner_tiles = [2] into %b : !square -> tensor<1x2x2xi32>
  %unpacked = linalg.unpack %b inner_dims_pos = [0] inner_tiles = [2] into %a : tensor<1x2x2xi32> -> !square
  %second = linalg.generic #maps ins(%unpacked : !square) outs(%a : !square) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %x : i32
  } -> !square
  return %packed, %second : tensor<1x2x2xi32>, !square
}

// CHECK-LABEL: func @slice_of_untiled_dim
// CHECK: tensor.extract_slice
func.func @slice_of_untiled_dim(%p: tensor<4x2x4xf32>, %d: tensor<4x8xf32>) -> tensor<3x7xf32> {
  %u = linalg.unpack %p inner_dims_pos = [1] inner_tiles = [4] into %d : tensor<4x2x4xf32> -> tensor<4x8xf32>
  %r = tensor.extract_slice %u[0, 0] [3, 7] [1, 1] : tensor<4x8xf32> to tensor<3x7xf32>
  return %r : tensor<3x7xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.tensor.fold_into_pack_and_unpack
    } : !op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @vectors_in_views
// CHECK: vector.load %subview
// CHECK: vector.load %expand_shape
// CHECK: vector.transfer_read %expand_shape
// CHECK: vector.load %arg0
!strided = memref<4x4xi32, strided<[8, 1]>>
!cube = memref<8x2x2xi32>
func.func @vectors_in_views(%m: memref<8x4xi32>, %i: index, %pad: i32)
    -> (vector<2x4xi32>, vector<2x2xi32>, vector<2xi32>, vector<2xi32>) {
  %even = memref.subview %m[0, 0] [4, 4] [2, 1] : memref<8x4xi32> to !strided
  %cube = memref.expand_shape %m [[0], [1, 2]] output_shape [8, 2, 2] : memref<8x4xi32> into !cube
  %a = vector.load %even[%i, %i] : !strided, vector<2x4xi32>
  %b = vector.load %cube[%i, %i, %i] : !cube, vector<2x2xi32>
  %c = vector.transfer_read %cube[%i, %i, %i], %pad : !cube, vector<2xi32>
  %d = vector.load %cube[%i, %i, %i] : !cube, vector<2xi32>
  return %a, %b, %c, %d : vector<2x4xi32>, vector<2x2xi32>, vector<2xi32>, vector<2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.memref.fold_memref_alias_ops
    } : !op
    transform.yield
  }
}

// -----

#maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]
#max = {indexing_maps = #maps, iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<maxsi>}
#sum = {indexing_maps = #maps, iterator_types = ["parallel", "parallel", "reduction"]}
!v = vector<2x2xi32>

// CHECK-LABEL: func @largest_product
// CHECK: vector.transpose
// CHECK: %[[MAX:.*]] = vector.contract {{.*}}<maxsi>
// CHECK: arith.addi %[[MAX]]
func.func @largest_product(%a: !v, %b: !v) -> !v {
  %zeros = arith.constant dense<0> : !v
  %t = vector.transpose %a, [1, 0] : !v to !v
  %max = vector.contract #max %t, %b, %zeros : !v, !v into !v
  %r = arith.addi %max, %b : !v
  return %r : !v
}

// CHECK-LABEL: func @two_widths
// CHECK-COUNT-2: arith.extsi
func.func @two_widths(%a: vector<2x2xi8>, %b: vector<2x2xi16>, %c: !v) -> !v {
  %x = arith.extsi %a : vector<2x2xi8> to !v
  %y = arith.extsi %b : vector<2x2xi16> to !v
  %r = vector.contract #sum %x, %y, %c : !v, !v into !v
  return %r : !v
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.canonicalization
      transform.apply_patterns.vector.reduction_to_contract
      transform.apply_patterns.vector.fold_arith_extension
    } : !op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @column
// CHECK-NOT: in_bounds
// CHECK: return
func.func @column(%a: memref<6x2xf32>, %i: index, %pad: f32) -> vector<4xf32> {
  %v = vector.transfer_read %a[%i, %i], %pad {permutation_map = affine_map<(i, j) -> (i)>}
    : memref<6x2xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// CHECK-LABEL: func @in_mask
// CHECK: vector.mask {{.*}} vector<4x1xf32>
// CHECK: vector.mask {{.*}} vector<4xf32>
func.func @in_mask(%a: memref<4x1xf32>, %row: memref<?xf32>, %pad: f32, %m: vector<4x1xi1>,
                   %lanes: vector<4xi1>) -> (vector<4x1xf32>, vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %v = vector.mask %m {
    vector.transfer_read %a[%c0, %c0], %pad {in_bounds = [true, true]} : memref<4x1xf32>, vector<4x1xf32>
  } : vector<4x1xi1> -> vector<4x1xf32>
  %w = vector.mask %lanes { vector.transfer_read %row[%c0], %pad : memref<?xf32>, vector<4xf32> }
    : vector<4xi1> -> vector<4xf32>
  return %v, %w : vector<4x1xf32>, vector<4xf32>
}

// CHECK-LABEL: func @passthru
// CHECK: vector.mask %arg3, %arg4
func.func @passthru(%a: tensor<6xf32>, %i: index, %pad: f32, %m: vector<4xi1>, %old: vector<4xf32>)
    -> vector<4xf32> {
  %part = tensor.extract_slice %a[1] [4] [1] : tensor<6xf32> to tensor<4xf32>
  %v = vector.mask %m, %old {
    vector.transfer_read %part[%i], %pad {in_bounds = [true]} : tensor<4xf32>, vector<4xf32>
  } : vector<4xi1> -> vector<4xf32>
  return %v : vector<4xf32>
}

// CHECK-LABEL: func @late_position
// CHECK: vector.load
func.func @late_position(%a: memref<8xf32>, %i: index) -> f32 {
  %v = vector.load %a[%i] : memref<8xf32>, vector<4xf32>
  %lane = arith.addi %i, %i : index
  %x = vector.extract %v[%lane] : f32 from vector<4xf32>
  return %x : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.vector.materialize_masks
      transform.apply_patterns.vector.drop_inner_most_unit_dims_from_xfer_ops
      transform.apply_patterns.vector.sink_mem_ops
      transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers
    } : !op
    transform.yield
  }
}
