// RUN: graft-opt %s --split-input-file --transform-interpreter | FileCheck %s
// RUN: %{stock-gpu} %s --split-input-file --transform-interpreter | FileCheck %s

!op = !transform.any_op
// CHECK: mapping = [#gpu.block<z>, #gpu.block<y>, #gpu.block<x>]
func.func @f() {
  scf.forall (%i0, %i1, %i2) in (2, 3, 70000) {
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %l = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    transform.graft.gpu.assign_mapping %l to "blocks" : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
// CHECK: mapping = [#gpu.block<linear_dim_1>, #gpu.block<linear_dim_0>]
func.func @f() {
  scf.forall (%i0, %i1) in (70000, 2) {
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %l = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    transform.graft.gpu.assign_mapping %l to "blocks" : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
// CHECK: mapping = [#gpu.thread<y>, #gpu.thread<x>]
func.func @f() {
  scf.forall (%i0, %i1) in (4, 8) {
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %l = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    transform.graft.gpu.assign_mapping %l to "threads" : !op
    transform.yield
  }
}
