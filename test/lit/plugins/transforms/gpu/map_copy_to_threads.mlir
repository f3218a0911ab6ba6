// RUN: graft-opt %s --transform-interpreter | FileCheck %s

// CHECK: scf.forall (%{{.*}}, %{{.*}}) in (8, 4)
// CHECK:   linalg.copy {{.*}} -> tensor<1x4xf32>
// CHECK: mapping = [#gpu.thread<linear_dim_1>, #gpu.thread<linear_dim_0>]
// CHECK: scf.forall (%{{.*}}) in (32)
// CHECK:   linalg.copy {{.*}}memref<2xcomplex<f32>
// CHECK: scf.forall (%{{.*}}) in (32)
// CHECK:   tensor.pad
func.func @f(%a: tensor<8x16xf32>, %m: memref<64xcomplex<f32>>, %n: memref<64xcomplex<f32>>,
             %short: tensor<60xi24>, %zero: i24) {
  %r = linalg.copy ins(%a : tensor<8x16xf32>) outs(%a : tensor<8x16xf32>) -> tensor<8x16xf32>
  linalg.copy ins(%m : memref<64xcomplex<f32>>) outs(%n : memref<64xcomplex<f32>>)
  %p = tensor.pad %short low[1] high[3] {
  ^bb0(%i: index):
    tensor.yield %zero : i24
  } : tensor<60xi24> to tensor<64xi24>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy", "tensor.pad"]} in %root : (!op) -> !op
    %forall, %tile = transform.graft.structured.gpu.map_copy_to_threads %t
      total_num_threads = 32 desired_bit_alignment = 128 : (!op) -> (!op, !op)
    transform.yield
  }
}
