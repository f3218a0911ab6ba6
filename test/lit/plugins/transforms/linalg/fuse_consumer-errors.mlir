// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<3xi32>, %pad: i32) {
  // expected-note @below {{when applied to this op}}
  %p = tensor.pad %a low[0] high[1] {
  ^bb0(%d0: index):
    tensor.yield %pad : i32
  } : tensor<3xi32> to tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{transform applied to the wrong op kind}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %root : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<4xi32>) outs(%a : tensor<4xi32>) -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a consumer of a result of a given loop, in the same block}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %root : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %one: tensor<1xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %p = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %a) -> tensor<4xi32> {
    %next = tensor.insert_slice %one into %t[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    scf.yield %t : tensor<4xi32>
  }
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%p : tensor<4xi32>) outs(%a : tensor<4xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected operand #0 to be written by one insertion of a slice}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %one: tensor<1xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %p = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %a) -> tensor<4xi32> {
    %next = tensor.insert_slice %one into %t[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    scf.yield %next : tensor<4xi32>
  }
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%p : tensor<4xi32>) outs(%a : tensor<4xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected tiles that cover operand #0 with no gap or overlap}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3x3xi32>, %b: tensor<3xi32>) {
  %p = linalg.matmul {producer} ins(%a, %a : tensor<3x3xi32>, tensor<3x3xi32>)
                     outs(%a : tensor<3x3xi32>) -> tensor<3x3xi32>
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]}
      ins(%p : tensor<3x3xi32>) outs(%b : tensor<3xi32>) {
  ^bb0(%x: i32, %old: i32):
    %s = arith.addi %x, %old : i32
    linalg.yield %s : i32
  } -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %p = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.tile_using_forall %p tile_sizes [2, 2]
      : (!op) -> (!op, !op)
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected only parallel loops to be shared among threads}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3x3xi32>, %b: tensor<3xi32>) {
  %p = linalg.matmul {producer} ins(%a, %a : tensor<3x3xi32>, tensor<3x3xi32>)
                     outs(%a : tensor<3x3xi32>) -> tensor<3x3xi32>
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>]}
      ins(%p, %p : tensor<3x3xi32>, tensor<3x3xi32>) outs(%a : tensor<3x3xi32>) {
  ^bb0(%x: i32, %y: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<3x3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %p = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.tile_using_forall %p tile_sizes [2, 2]
      : (!op) -> (!op, !op)
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected the loop to produce the same tile of each operand, got another of operand #0}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3x3xi32>, %b: tensor<3xi32>) {
  %p = linalg.matmul {producer} ins(%a, %a : tensor<3x3xi32>, tensor<3x3xi32>)
                     outs(%a : tensor<3x3xi32>) -> tensor<3x3xi32>
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>]}
      ins(%p : tensor<3x3xi32>) outs(%a : tensor<3x3xi32>) {
  ^bb0(%x: i32, %old: i32):
    vector.print %x : i32
    linalg.yield %x : i32
  } -> tensor<3x3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %p = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.tile_using_forall %p tile_sizes [2, 2]
      : (!op) -> (!op, !op)
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected a consumer without memory effects}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3x3xi32>, %b: tensor<3xi32>) {
  %p = linalg.matmul {producer} ins(%a, %a : tensor<3x3xi32>, tensor<3x3xi32>)
                     outs(%a : tensor<3x3xi32>) -> tensor<3x3xi32>
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>]}
      ins(%p : tensor<3x3xi32>) outs(%a : tensor<3x3xi32>) {
  ^bb0(%x: i32, %old: i32):
    %q = arith.divsi %old, %x : i32
    linalg.yield %q : i32
  } -> tensor<3x3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %p = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.tile_using_for %p tile_sizes [0, 0, 2]
      : (!op) -> (!op, !op)
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected a body that cannot trap}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3x3xi32>, %b: tensor<3xi32>) {
  %p = linalg.matmul {producer} ins(%a, %a : tensor<3x3xi32>, tensor<3x3xi32>)
                     outs(%a : tensor<3x3xi32>) -> tensor<3x3xi32>
  %c = linalg.copy ins(%p : tensor<3x3xi32>) outs(%a : tensor<3x3xi32>) -> tensor<3x3xi32>
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>]}
      ins(%p : tensor<3x3xi32>) outs(%c : tensor<3x3xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<3x3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %p = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.tile_using_forall %p tile_sizes [2, 2]
      : (!op) -> (!op, !op)
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected a consumer that needs the results of the loop only as its own operands}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3x3xi32>, %b: tensor<3xi32>) {
  %p = linalg.matmul {producer} ins(%a, %a : tensor<3x3xi32>, tensor<3x3xi32>)
                     outs(%a : tensor<3x3xi32>) -> tensor<3x3xi32>
  %c = func.call @g() : () -> tensor<3x3xi32>
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>]}
      ins(%p : tensor<3x3xi32>) outs(%c : tensor<3x3xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<3x3xi32>
  return
}
func.func private @g() -> tensor<3x3xi32>

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %p = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.tile_using_forall %p tile_sizes [2, 2]
      : (!op) -> (!op, !op)
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected operands that can be computed before the loop, got one from 'func.call'}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3x3xi32>, %b: tensor<3xi32>, %none: tensor<3x3x0xi32>) {
  %p = linalg.matmul {producer} ins(%a, %a : tensor<3x3xi32>, tensor<3x3xi32>)
                     outs(%a : tensor<3x3xi32>) -> tensor<3x3xi32>
  // expected-note @below {{when applied to this op}}
  %r = linalg.broadcast ins(%p : tensor<3x3xi32>) outs(%none : tensor<3x3x0xi32>) dimensions = [2]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %p = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.tile_using_forall %p tile_sizes [2, 2]
      : (!op) -> (!op, !op)
    %t = transform.structured.match ops{["linalg.broadcast"]} in %root : (!op) -> !op
    // expected-error @below {{expected a consumer with iterations, got none}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @partly_filled(%a: tensor<?xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %a, %c0 : tensor<?xf32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%whole = %b) -> tensor<8xf32> {
    %part = tensor.extract_slice %a[%i] [1] [1] : tensor<?xf32> to tensor<1xf32>
    %next = tensor.insert_slice %part into %whole[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  // expected-note @below {{when applied to this op}}
  %negated = linalg.negf {target} ins(%r : tensor<8xf32>) outs(%b : tensor<8xf32>) -> tensor<8xf32>
  return %negated : tensor<8xf32>
}

func.func @capped(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %a, %c0 : tensor<?xf32>
  %end = affine.min affine_map<()[n] -> (n, 4096)>()[%n]
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%whole = %b) -> tensor<?xf32> {
    %part = tensor.extract_slice %a[%i] [1] [1] : tensor<?xf32> to tensor<1xf32>
    %next = tensor.insert_slice %part into %whole[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  // expected-note @below {{when applied to this op}}
  %negated = linalg.negf {target} ins(%r : tensor<?xf32>) outs(%b : tensor<?xf32>) -> tensor<?xf32>
  return %negated : tensor<?xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected tiles that cover operand #0 with no gap or overlap}}
    transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>, %step: index, %width: index) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %b, %c0 : tensor<?xf32>
  %p = scf.for %i = %c0 to %n step %step iter_args(%out = %b) -> tensor<?xf32> {
    %size = affine.min affine_map<(i)[w, n] -> (w, n - i)>(%i)[%width, %n]
    %tile = tensor.extract_slice %a[%i] [%size] [1] : tensor<?xf32> to tensor<?xf32>
    %next = tensor.insert_slice %tile into %out[%i] [%size] [1] : tensor<?xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  // expected-note @below {{when applied to this op}}
  %r = linalg.exp {target} ins(%p : tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{with no gap or overlap}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

!t = tensor<4xi32>
func.func @f(%a: !t, %pair: tensor<2xi32>, %has_no_zero: i1) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = arith.constant 4 : index
  %p = scf.for %i = %c0 to %n step %c2 iter_args(%out = %a) -> !t {
    %next = tensor.insert_slice %pair into %out[%i] [2] [1] : tensor<2xi32> into !t
    scf.yield %next : !t
  }
  cf.assert %has_no_zero, "expected a divisor"
  // expected-note @below {{when applied to this op}}
  %r = linalg.div {target} ins(%a, %p : !t, !t) outs(%a : !t) -> !t
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected no op that may trap to overtake a call or an assertion}}
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
