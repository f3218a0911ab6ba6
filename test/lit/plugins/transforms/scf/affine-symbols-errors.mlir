// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics -o /dev/null

// MLIR takes the result of a pure op for a symbol if its operands are, whatever its regions use.

func.func @f(%m: memref<8xf32>, %x: f32, %c: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %k = scf.for %j = %c0 to %c1 step %c1 iter_args(%a = %c0) -> index {
      %sum = arith.addi %a, %i : index
      scf.yield %sum : index
    } {target}
    %next = arith.addi %k, %c1 : index
    // expected-note @below {{the affine op}}
    affine.store %x, %m[symbol(%next)] : memref<8xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected results that need not stay affine symbols}}
    transform.graft.loop.outline %t {func_name = "g"} : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%m: memref<8xf32>, %x: f32, %c: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %k = scf.for %j = %c0 to %c1 step %c1 iter_args(%a = %c0) -> index {
      %sum = arith.addi %a, %i : index
      scf.yield %sum : index
    } {target}
    %next = arith.addi %k, %c1 : index
    // expected-note @below {{the affine op}}
    affine.store %x, %m[symbol(%next)] : memref<8xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected results that need not stay affine symbols}}
    transform.graft.loop.promote_if_one_iteration %t : !op
    transform.yield
  }
}

// -----

func.func @f(%m: memref<8xf32>, %x: f32, %c: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %k = scf.for %j = %c0 to %c1 step %c1 iter_args(%a = %c0) -> index {
      %sum = arith.addi %a, %i : index
      scf.yield %sum : index
    } {target}
    %next = arith.addi %k, %c1 : index
    // expected-note @below {{the affine op}}
    affine.store %x, %m[symbol(%next)] : memref<8xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected results that need not stay affine symbols}}
    transform.graft.loop.unroll %t {factor = 2} : !op
    transform.yield
  }
}

// -----

func.func @f(%m: memref<8xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %k = scf.for %j = %c0 to %c4 step %c1 iter_args(%a = %c0) -> index {
      %sum = arith.addi %a, %i : index
      scf.yield %sum : index
    } {target}
    // expected-note @below {{the affine op}}
    affine.store %x, %m[symbol(%k)] : memref<8xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root
      : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{expected results that need not stay affine symbols}}
    transform.graft.loop.peel %t {peel_front = true} : (!transform.op<"scf.for">) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%m: memref<8xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %k = scf.for %j = %c0 to %c4 step %c1 iter_args(%a = %c0) -> index {
      %sum = arith.addi %a, %i : index
      scf.yield %sum : index
    } {target}
    // expected-note @below {{the affine op}}
    affine.store %x, %m[symbol(%k)] : memref<8xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected results that need not stay affine symbols}}
    transform.graft.loop.unroll_and_jam %t {factor = 2} : !op
    transform.yield
  }
}

// -----

func.func @f(%m: memref<8xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %k = scf.for %j = %c0 to %c4 step %c1 iter_args(%a = %c0) -> index {
      %sum = arith.addi %a, %i : index
      scf.yield %sum : index
    } {target}
    // expected-note @below {{the affine op}}
    affine.store %x, %m[symbol(%k)] : memref<8xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root
      : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{expected results that need not stay affine symbols}}
    transform.graft.loop.pipeline %t : (!transform.op<"scf.for">) -> !op
    transform.yield
  }
}

// -----

func.func @f(%m: memref<8xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  affine.for %i = 0 to 4 {
    scf.for %j = %c0 to %c4 step %c1 {
    } {first}
    // expected-note @below {{when applied to this op}}
    %k = scf.for %j = %c0 to %c4 step %c1 iter_args(%a = %c0) -> index {
      %sum = arith.addi %a, %i : index
      scf.yield %sum : index
    } {target}
    // expected-note @below {{the affine op}}
    affine.store %x, %m[symbol(%k)] : memref<8xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %first = transform.structured.match attributes {first} in %root : (!op) -> !op
    // expected-error @below {{expected results that need not stay affine symbols}}
    transform.graft.loop.fuse_sibling %t into %first : (!op, !op) -> !op
    transform.yield
  }
}

// -----

// The index would pass to the next stage in a carried value.
func.func @f(%m: memref<8xf32>, %n: index) {
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    scf.for %j = %n to %n step %n {
      %twice = affine.apply affine_map<(i) -> (i * 2)>(%i)
      // expected-note @below {{the affine op}}
      %x = affine.load %m[%twice] : memref<8xf32>
    } {target}
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root
      : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{expected results that need not stay affine symbols}}
    transform.graft.loop.pipeline %t : (!transform.op<"scf.for">) -> !op
    transform.yield
  }
}
