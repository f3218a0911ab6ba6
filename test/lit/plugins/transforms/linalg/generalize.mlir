// RUN: graft-opt %s --transform-interpreter | FileCheck %s
// RUN: %{stock-linalg} %s --transform-interpreter | FileCheck %s

// CHECK: linalg.generic {{.*}} ["parallel", "reduction"]
// CHECK-SAME: twice
func.func @f(%a: memref<2x3xf32>, %x: memref<3xf32>, %y: memref<2xf32>) {
  linalg.matvec ins(%a, %x : memref<2x3xf32>, memref<3xf32>) outs(%y : memref<2xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %named = transform.structured.match ops{["linalg.matvec"]} in %root : (!op) -> !op
    %once = transform.graft.structured.generalize %named : (!op) -> !op
    %twice = transform.graft.structured.generalize %once : (!op) -> !op
    transform.annotate %twice "twice" : !op
    transform.yield
  }
}
