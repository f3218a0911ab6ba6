// RUN: graft-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4x4xf32>) {
  // expected-error @below {{expected 3 or 4 inputs, got 1}}
  %0 = tm_tensor.attention ins(%a : tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

!t = tensor<4x4xf32>
func.func @f(%a: !t) {
  // expected-error @below {{expected 1 outputs, got 2}}
  %0 = tm_tensor.attention ins(%a, %a, %a : !t, !t, !t) outs(%a, %a : !t, !t) -> !t
  return
}

// -----

!t = tensor<4x4xf32>
func.func @f(%a: !t) {
  // expected-error @below {{expected results of the outputs' types}}
  tm_tensor.attention ins(%a, %a, %a : !t, !t, !t) outs(%a : !t)
  return
}

// -----

!t = tensor<4x4xf32>
func.func @f(%a: !t) {
  // expected-error @below {{has the unknown attribute "is_causal"}}
  %0 = tm_tensor.attention {is_causal = true} ins(%a, %a, %a : !t, !t, !t) outs(%a : !t) -> !t
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%a: !t) {
  // expected-error @below {{all of one rank of at least 2}}
  %0 = tm_tensor.attention ins(%a, %a, %a : !t, !t, !t) outs(%a : !t) -> !t
  return
}

// -----

!t = tensor<4x4xf32>
func.func @f(%a: !t, %k: tensor<4x5xf32>) {
  // expected-error @below {{expected 'tensor<4x4xf32>' for the keys, got 'tensor<4x5xf32>'}}
  %0 = tm_tensor.attention ins(%a, %k, %a : !t, tensor<4x5xf32>, !t) outs(%a : !t) -> !t
  return
}

// -----

func.func @f(%a: tensor<4xi1>) {
  // expected-error @below {{expected a dimension below 1, got -1}}
  %0 = tm_tensor.sort dimension(-1) outs(%a : tensor<4xi1>) {
  ^bb0(%x: i1, %y: i1):
    tm_tensor.yield %x : i1
  } -> tensor<4xi1>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @below {{expected a region of type '(f32, f32) -> i1' that ends in tm_tensor.yield}}
  %0 = tm_tensor.sort dimension(0) outs(%a : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    tm_tensor.yield %x : f32
  } -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %u: tensor<f32>, %i: tensor<2x1xi32>) {
  // expected-error @below {{expected updates of a rank from 1 to 2}}
  %0 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(true)
      ins(%u, %i : tensor<f32>, tensor<2x1xi32>) outs(%a : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    tm_tensor.yield %x : f32
  } -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4x4xf32>, %u: tensor<2xf32>, %i: tensor<2x1xi32>) {
  // expected-error @below {{with each that the updates do not span}}
  %0 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(true)
      ins(%u, %i : tensor<2xf32>, tensor<2x1xi32>) outs(%a : tensor<4x4xf32>) {
  ^bb0(%x: f32, %y: f32):
    tm_tensor.yield %x : f32
  } -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%a: tensor<4x4xf32>, %u: tensor<2x5xf32>, %i: tensor<2x1xi32>) {
  // expected-error @below {{expected updates that fit in 'tensor<4x4xf32>'}}
  %0 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(true)
      ins(%u, %i : tensor<2x5xf32>, tensor<2x1xi32>) outs(%a : tensor<4x4xf32>) {
  ^bb0(%x: f32, %y: f32):
    tm_tensor.yield %x : f32
  } -> tensor<4x4xf32>
  return
}
