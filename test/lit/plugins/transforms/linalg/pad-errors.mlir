// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: memref<3xi32>) {
  // expected-note @below {{when applied to this op}}
  linalg.copy ins(%a : memref<3xi32>) outs(%a : memref<3xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op on tensors, got one on buffers}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected the padding_dimensions to be 0, got 1}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [1]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected the multiple to be from 1 to 4294967296, got 0}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [0] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected one multiple for each of the 1 padding dimensions, got 2}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4, 4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a padding value of type 'i32' for operand #0, got 0.000000e+00 : f32}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0], padding_values = [0.0 : f32]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a padding value of type 'i32' for operand #0, got "zero"}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0], padding_values = ["zero"]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a padding value for operand #1, got none}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0], padding_values = [0 : i32]} : (!op) -> (!op, !op, !op)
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
    // expected-error @below {{expected a static upper bound for loop 0, got none}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (2 - i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) {
  ^bb0(%x: i32, %acc: i32):
    %v = arith.addi %acc, %x : i32
    linalg.yield %v : i32
  } -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected an index with a padded loop to be a sum of loops with positive factors}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>, %c: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_1d ins(%a, %b : tensor<?xi32>, tensor<?xi32>)
      outs(%c : tensor<3xi32>) -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!op) -> !op
    // expected-error @below {{expected an index with a padded loop to have loops of static extents only}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?xi32>, %b: tensor<2xi32>, %c: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_1d ins(%a, %b : tensor<?xi32>, tensor<2xi32>)
      outs(%c : tensor<3xi32>) -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!op) -> !op
    // expected-error @below {{expected a static extent for a window that grows, got 'tensor<?xi32>'}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] use_prescribed_tensor_shapes {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>, %b: tensor<?xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (0)>],
      iterator_types = ["reduction"]}
      ins(%a : tensor<3xi32>) outs(%b : tensor<?xi32>) {
  ^bb0(%x: i32, %acc: i32):
    %v = arith.addi %acc, %x : i32
    linalg.yield %v : i32
  } -> tensor<?xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected each dynamic dimension of an init to be indexed by a loop of its own}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>, %b: tensor<i32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      ins(%a : tensor<3xi32>) outs(%b : tensor<i32>) {
  ^bb0(%x: i32, %acc: i32):
    %v = arith.muli %acc, %x : i32
    linalg.yield %v : i32
  } -> tensor<i32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected padding that is neutral along loop 0, got values that may change init #0}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0], padding_values = [0 : i32, 0 : i32]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>, %b: tensor<i32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      ins(%a : tensor<3xi32>) outs(%b : tensor<i32>) {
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
    // expected-error @below {{expected padding that is neutral along loop 0}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0], padding_values = [#ub.poison, 0 : i32]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>, %b: tensor<i32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      ins(%a : tensor<3xi32>) outs(%b : tensor<i32>) {
  ^bb0(%x: i32, %acc: i32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %v = arith.addi %acc, %n : i32
    linalg.yield %v : i32
  } -> tensor<i32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected padding that is neutral along loop 0}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<5xf32>, %b: tensor<3xf32>, %c: tensor<3xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_1d ins(%a, %b : tensor<5xf32>, tensor<3xf32>)
      outs(%c : tensor<3xf32>) -> tensor<3xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!op) -> !op
    // expected-error @below {{expected padding that is neutral along loop 1}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [1]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) {
  ^bb0(%x: i32, %acc: i32):
    %v = arith.remui %acc, %x : i32
    linalg.yield %v : i32
  } -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected a body that is safe to run on the padding of loop 0, got one with 'arith.remui'}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0], padding_values = [0 : i32, 0 : i32]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      outs(%a : tensor<3xi32>) {
  ^bb0(%acc: i32):
    %i = linalg.index 0 : index
    %v = tensor.extract %a[%i] : tensor<3xi32>
    linalg.yield %v : i32
  } -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{got one with 'tensor.extract'}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) {
  ^bb0(%x: i32, %acc: i32):
    vector.print %x : i32
    %v = arith.addi %acc, %x : i32
    linalg.yield %v : i32
  } -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{got one with 'vector.print'}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<?xi32>, %c: tensor<2xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_1d ins(%b, %c : tensor<?xi32>, tensor<2xi32>)
      outs(%a : tensor<4xi32>) -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be padded, got 'linalg.conv_1d'}}
    %0:3 = transform.graft.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
transform.sequence failures(propagate) {
^bb0(%t: !op):
  // expected-error @below {{expected nofold_flags of 0 or 1, got 2}}
  %0:3 = transform.graft.structured.pad %t {nofold_flags = [2]} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op
transform.sequence failures(propagate) {
^bb0(%t: !op):
  // expected-error @below {{expected permutations in transpose_paddings, got [1, 1]}}
  %0:3 = transform.graft.structured.pad %t {transpose_paddings = [[1, 1]]} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op
transform.sequence failures(propagate) {
^bb0(%t: !op):
  // expected-error @below {{expected copy_back_op to be 'none', 'linalg.copy' or 'bufferization.materialize_in_destination', got 'memref.copy'}}
  %0:3 = transform.graft.structured.pad %t {copy_back_op = "memref.copy"} : (!op) -> (!op, !op, !op)
}
