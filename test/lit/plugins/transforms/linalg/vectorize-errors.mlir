// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f() {
  // expected-note @below {{when applied to this op}}
  %r = tensor.empty() : tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["tensor.empty"]} in %root : (!op) -> !op
    // expected-error @below {{wrong op kind: expected a Linalg op, a pack, an unpack, a pad or an insert_slice, got 'tensor.empty'}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected the vector size to be positive, got 0}}
    transform.graft.structured.vectorize %t vector_sizes [0] : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected vector sizes for a dynamic shape, got none}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?x?xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<?x?xi32>) outs(%a : tensor<?x?xi32>) -> tensor<?x?xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected 2 vector sizes, one for each loop, got 1}}
    transform.graft.structured.vectorize %t vector_sizes [4] : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<5xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<5xi32>) outs(%a : tensor<5xi32>) -> tensor<5xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected vector size #0 to be at least the extent 5, got 4}}
    transform.graft.structured.vectorize %t vector_sizes [4] : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<0xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<0xi32>) outs(%a : tensor<0xi32>) -> tensor<0xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected no extent of zero, got 'tensor<0xi32>'}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xcomplex<f32>>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<4xcomplex<f32>>) outs(%a : tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected elements that a vector can hold}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?x?xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<?x?xi32>) outs(%a : tensor<?x?xi32>) -> tensor<?x?xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be vectorized with these scalable sizes, got 'linalg.copy'}}
    transform.graft.structured.vectorize %t vector_sizes [[4], 4] : !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<10xi32>, %v: i32) {
  scf.forall (%i) = (0) to (10) step (8) {
    %n = affine.min affine_map<(i) -> (10 - i, 8)>(%i)
    %tile = memref.subview %a[%i] [%n] [1] : memref<10xi32> to memref<?xi32, strided<[1], offset: ?>>
    // expected-note @below {{when applied to this op}}
    linalg.fill ins(%v : i32) outs(%tile : memref<?xi32, strided<[1], offset: ?>>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-error @below {{expected vector size #0 to be at least the extent 8, got 4}}
    transform.graft.structured.vectorize %t vector_sizes [4] : !op
    transform.yield
  }
}

// -----

func.func @f(%b: tensor<3xi32>) {
  %a = tensor.cast %b : tensor<3xi32> to tensor<?xi32>
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected vector size #0 to be exactly the extent 3, got 4}}
    transform.graft.structured.vectorize %t vector_sizes [4] {assume_dynamic_dims_match_vec_sizes} : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%a : tensor<4xi32>) outs(%a : tensor<4xi32>) {
  ^bb0(%x: i32, %acc: i32):
    %v = arith.addi %acc, %x : i32
    linalg.yield %v : i32
  } -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected indexing maps that are projected permutations, got affine_map<(d0) -> (-d0 + 3)>}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<4x4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%b : tensor<4x4xi32>) outs(%a : tensor<4xi32>) {
  ^bb0(%x: i32, %acc: i32):
    %v = arith.addi %acc, %x : i32
    linalg.yield %v : i32
  } -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected init #0 to be indexed by exactly the parallel loops}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<i32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      ins(%a : tensor<4xi32>) outs(%b : tensor<i32>) {
  ^bb0(%x: i32, %acc: i32):
    %v = arith.subi %acc, %x : i32
    linalg.yield %v : i32
  } -> tensor<i32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected init #0 to be reduced by a single sum, product, minimum, maximum or bitwise op}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<i32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      ins(%a : tensor<4xi32>) outs(%b : tensor<i32>) {
  ^bb0(%x: i32, %acc: i32):
    %v = arith.addi %acc, %x : i32
    linalg.yield %v : i32
  } -> tensor<i32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected fixed vector sizes for a reduction or a gather whose extents equal them}}
    transform.graft.structured.vectorize %t vector_sizes [[4]] : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %m: memref<i32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      outs(%a : tensor<4xi32>) {
  ^bb0(%acc: i32):
    %v = memref.load %m[] : memref<i32>
    linalg.yield %v : i32
  } -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected a body of elementwise ops, got 'memref.load'}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<i32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      outs(%a : tensor<4xi32>) {
  ^bb0(%acc: i32):
    %v = tensor.extract %b[] : tensor<i32>
    linalg.yield %v : i32
  } -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected 'vectorize_nd_extract' for a 'tensor.extract' with 0 indices}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      outs(%a : tensor<4xi32>) {
  ^bb0(%acc: i32):
    %i = linalg.index 0 : index
    %m = affine.apply affine_map<(i) -> (i mod -2)>(%i)
    %v = arith.index_cast %m : index to i32
    linalg.yield %v : i32
  } -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected each 'affine.apply' to divide by positive constants only}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<4x4xf32>, %b: memref<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %b : memref<4x4xf32>, memref<4x4xf32>) outs(%a : memref<4x4xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error @below {{expected buffers that do not overlap, got operands #0 and #2}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<5xf32>, %b: tensor<2xf32>, %c: tensor<4xf16>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_1d ins(%a, %b : tensor<5xf32>, tensor<2xf32>)
      outs(%c : tensor<4xf16>) -> tensor<4xf16>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!op) -> !op
    // expected-error @below {{expected a convolution that at most widens its inputs, got one with 'arith.truncf'}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<5xi1>, %b: tensor<2xi1>, %c: tensor<4xi1>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_1d ins(%a, %b : tensor<5xi1>, tensor<2xi1>)
      outs(%c : tensor<4xi1>) -> tensor<4xi1>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!op) -> !op
    // expected-error @below {{expected a convolution of numbers, got one of i1}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x5x?xf32>, %b: tensor<?x?xf32>, %c: tensor<1x4x?xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.depthwise_conv_1d_nwc_wc ins(%a, %b : tensor<1x5x?xf32>, tensor<?x?xf32>)
      outs(%c : tensor<1x4x?xf32>) -> tensor<1x4x?xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.depthwise_conv_1d_nwc_wc"]} in %root : (!op) -> !op
    // expected-error @below {{expected a convolution whose only dynamic extent is of depthwise channels}}
    transform.graft.structured.vectorize %t vector_sizes [1, 4, 4, 2] : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<5x5xf32>, %b: tensor<2x2xf32>, %c: tensor<4x4xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_2d ins(%a, %b : tensor<5x5xf32>, tensor<2x2xf32>)
      outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.conv_2d"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be vectorized, got 'linalg.conv_2d'}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<2x2xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [2] into %b : tensor<4xi32> -> tensor<2x2xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !op
    // expected-error @below {{expected 2 vector sizes, one for each packed dimension, got 1}}
    transform.graft.structured.vectorize %t vector_sizes [2] : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<2x2xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.unpack %b inner_dims_pos = [0] inner_tiles = [2] into %a : tensor<2x2xi32> -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.unpack"]} in %root : (!op) -> !op
    // expected-error @below {{expected vector size #1 to equal the inner tile 2, got 4}}
    transform.graft.structured.vectorize %t vector_sizes [2, 4] : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>, %b: tensor<8xi32>, %n: index) {
  // expected-note @below {{when applied to this op}}
  %r = tensor.insert_slice %a into %b[0] [3] [2] : tensor<3xi32> into tensor<8xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["tensor.insert_slice"]} in %root : (!op) -> !op
    // expected-error @below {{expected a slice with strides of 1}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?xi32>, %b: tensor<8xi32>, %n: index) {
  // expected-note @below {{when applied to this op}}
  %r = tensor.insert_slice %a into %b[0] [%n] [1] : tensor<?xi32> into tensor<8xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["tensor.insert_slice"]} in %root : (!op) -> !op
    // expected-error @below {{expected fixed vector sizes for a slice, got scalable ones}}
    transform.graft.structured.vectorize %t vector_sizes [[4]] : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xindex>, %n: index) {
  // expected-note @below {{when applied to this op}}
  %r = tensor.pad %a low[0] high[1] {
  ^bb0(%i: index):
    tensor.yield %n : index
  } : tensor<3xindex> to tensor<4xindex>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected vector sizes for a 'tensor.pad', got none}}
    transform.graft.structured.vectorize %t : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xindex>, %n: index) {
  // expected-note @below {{when applied to this op}}
  %r = tensor.pad %a low[0] high[1] {
  ^bb0(%i: index):
    tensor.yield %n : index
  } : tensor<3xindex> to tensor<4xindex>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected fixed vector sizes for a pad, got scalable ones}}
    transform.graft.structured.vectorize %t vector_sizes [[4]] : !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xindex>, %n: index) {
  // expected-note @below {{when applied to this op}}
  %r = tensor.pad %a low[0] high[1] {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<3xindex> to tensor<4xindex>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected one padding value, got one that the region computes}}
    transform.graft.structured.vectorize %t vector_sizes [4] : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
transform.sequence failures(propagate) {
^bb0(%t: !op):
  // expected-error @below {{expected one scalable flag for each of the 1 vector sizes, got 0}}
  transform.graft.structured.vectorize %t {static_vector_sizes = array<i64: 4>} : !op
}
