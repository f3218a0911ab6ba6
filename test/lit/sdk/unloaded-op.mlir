// RUN: not graft-opt %s --no-default-plugins 2>&1 | FileCheck %s
// RUN: not %{stock-test} %s 2>&1 | FileCheck %s

// CHECK: it is in the plugin 'scf', which is not loaded: add --load-dialect-plugin=/{{.*}}/libGraftSCF.so
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.graft.loop.unroll %root {factor = 2} : !transform.any_op
    transform.yield
  }
}
