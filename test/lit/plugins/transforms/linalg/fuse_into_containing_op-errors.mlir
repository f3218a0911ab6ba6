// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  // expected-note @below {{when applied to this op}}
  %v = memref.load %a[%c0] {target} : memref<4xi32>
  // expected-note @below {{this may write to it}}
  scf.for %i = %c0 to %c2 step %c1 {
    %w = arith.addi %v, %v : i32
    memref.store %w, %a[%i] : memref<4xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected what the producer reads to stay the same until its uses}}
    %f:2 = transform.graft.structured.fuse_into_containing_op %t into %loop
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  %m = memref.alloca() {target} : memref<i32>
  scf.for %i = %n to %n step %n {
    %v = memref.load %m[] : memref<i32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected a producer that at most reads memory, got 'memref.alloca', which may allocate or write}}
    %f:2 = transform.graft.structured.fuse_into_containing_op %t into %loop
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: memref<i32>, %n: index) {
  // expected-note @below {{when applied to this op}}
  %v = memref.load %a[] {target} : memref<i32>
  cf.br ^next
  ^next:
  scf.for %i = %n to %n step %n {
    vector.print %v : i32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected a producer that reads memory to be used within its own block}}
    %f:2 = transform.graft.structured.fuse_into_containing_op %t into %loop
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  %v = arith.addi %n, %n {target} : index
  // expected-note @below {{containing op}}
  scf.for %i = %n to %v step %n {
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected a use of the producer that can be fused, got none}}
    %f:2 = transform.graft.structured.fuse_into_containing_op %t into %loop
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: memref<index>, %b: memref<4xi32>, %n: index) {
  // expected-note @below {{when applied to this op}}
  %v = memref.load %a[] {target} : memref<index>
  scf.for %i = %n to %n step %n {
    %w = affine.load %b[symbol(%v)] : memref<4xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be copied to its uses, got 'memref.load': 'affine.load' op}}
    %f:2 = transform.graft.structured.fuse_into_containing_op %t into %loop
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  %v0 = arith.addi %n, %n {target} : index
  %v1 = arith.addi %v0, %v0 {target} : index
  %v2 = arith.addi %v1, %v1 {target} : index
  %v3 = arith.addi %v2, %v2 {target} : index
  %v4 = arith.addi %v3, %v3 {target} : index
  %v5 = arith.addi %v4, %v4 {target} : index
  %v6 = arith.addi %v5, %v5 {target} : index
  %v7 = arith.addi %v6, %v6 {target} : index
  %v8 = arith.addi %v7, %v7 {target} : index
  %v9 = arith.addi %v8, %v8 {target} : index
  %v10 = arith.addi %v9, %v9 {target} : index
  %v11 = arith.addi %v10, %v10 {target} : index
  %v12 = arith.addi %v11, %v11 {target} : index
  %v13 = arith.addi %v12, %v12 {target} : index
  scf.for %i = %n to %n step %n {
    vector.print %v13 : index
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected fusion to add at most 4096 uses to a producer}}
    %f:2 = transform.graft.structured.fuse_into_containing_op %t into %loop
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = linalg.copy {target} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected one containing op, got 0}}
    %f:2 = transform.graft.structured.fuse_into_containing_op %t into %loop
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %r = linalg.copy {target} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %same = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the containing op not to be among the producers}}
    %f:2 = transform.graft.structured.fuse_into_containing_op %t into %same
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

#each = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
func.func @outer_index(%a: memref<4xindex>, %b: memref<4xindex>) {
  linalg.generic #each outs(%a : memref<4xindex>) {
  ^bb0(%x: index):
    // expected-note @below {{when applied to this op}}
    %i = linalg.index 0 {producer} : index
    linalg.generic #each outs(%b : memref<4xindex>) attrs = {container} {
    ^bb0(%y: index):
      linalg.yield %i : index
    }
    linalg.yield %x : index
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %producer = transform.structured.match attributes {producer} in %root : (!op) -> !op
    %container = transform.structured.match attributes {container} in %root : (!op) -> !op
    // expected-error @below {{it would count another op's loop}}
    transform.graft.structured.fuse_into_containing_op %producer into %container
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
