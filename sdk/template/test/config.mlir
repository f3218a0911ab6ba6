// RUN: graft-opt %s --load-dialect-plugin=%plugin --config=PLUGIN_NAME-cpu --stop-after=shifts | FileCheck %s
// RUN: graft-run %s --load-dialect-plugin=%plugin --config=PLUGIN_NAME-cpu --check

// CHECK: arith.shli
func.func @scale(%x: tensor<100xi32>) -> tensor<100xi32> {
  %eight = arith.constant dense<8> : tensor<100xi32>
  %y = arith.muli %x, %eight : tensor<100xi32>
  return %y : tensor<100xi32>
}
