// RUN: graft-run %s --config=cpu --input=1 --check
// RUN: graft-opt %s --config=cpu --stop-after=kernels | FileCheck %s

// A product with a splat is a plain sum, which keeps the type of its init.
// CHECK-NOT: graft.dots
// CHECK: call @graft.loops
func.func @f(%x: tensor<8x512xbf16>) -> tensor<8x32xbf16> {
  %w = arith.constant dense<1.0> : tensor<512x32xbf16>
  %zeros = arith.constant dense<0.0> : tensor<8x32xbf16>
  %y = linalg.matmul ins(%x, %w : tensor<8x512xbf16>, tensor<512x32xbf16>)
      outs(%zeros : tensor<8x32xbf16>) -> tensor<8x32xbf16>
  return %y : tensor<8x32xbf16>
}
