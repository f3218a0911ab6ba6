// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics -o /dev/null

#each = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"], target}

func.func @slice(%a: tensor<3xf32>, %table: tensor<3xf32>) -> tensor<3xf32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic #each outs(%a : tensor<3xf32>) {
  ^bb0(%x: f32):
    %i = linalg.index 0 : index
    %row = tensor.extract_slice %table[%i] [1] [1] : tensor<3xf32> to tensor<f32>
    %y = tensor.extract %row[] : tensor<f32>
    linalg.yield %y : f32
  } -> tensor<3xf32>
  return %r : tensor<3xf32>
}

func.func @division(%a: tensor<3xindex>) -> tensor<3xindex> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic #each outs(%a : tensor<3xindex>) {
  ^bb0(%x: index):
    %i = linalg.index 0 : index
    %y = affine.apply affine_map<()[x, i] -> (x floordiv (3 - i))>()[%x, %i]
    linalg.yield %y : index
  } -> tensor<3xindex>
  return %r : tensor<3xindex>
}

func.func @endless(%a: tensor<3xi1>) -> tensor<3xi1> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic #each outs(%a : tensor<3xi1>) {
  ^bb0(%x: i1):
    %y = scf.while (%bit = %x) : (i1) -> i1 {
      scf.condition(%bit) %bit : i1
    } do {
    ^bb0(%bit: i1):
      scf.yield %bit : i1
    }
    linalg.yield %y : i1
  } -> tensor<3xi1>
  return %r : tensor<3xi1>
}

// With no elements, the body never divided.
func.func @mean(%a: tensor<?xi32>, %count: i32) -> tensor<?xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic #each outs(%a : tensor<?xi32>) {
  ^bb0(%x: i32):
    %y = arith.divsi %x, %count : i32
    linalg.yield %y : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{safe to run on the padding of loop 0, got one with 'tensor.extract_slice'}}
    // expected-error @below {{safe to run on the padding of loop 0, got one with 'affine.apply'}}
    // expected-error @below {{safe to run on the padding of loop 0, got one with 'scf.while'}}
    // expected-error @below {{safe to run on the padding of loop 0, got one with 'arith.divsi'}}
    transform.graft.structured.pad_tiling_interface %t to padding_sizes [8] : (!op) -> (!op, !op)
    transform.yield
  }
}
