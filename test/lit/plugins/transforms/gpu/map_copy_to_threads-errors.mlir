// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

!tall = tensor<65536x65536x4xf32>
func.func @f(%none: tensor<0xf32>, %long: tensor<1024xf32>, %tall: !tall, %m: memref<8xf32>,
             %a: tensor<2xindex>) {
  // expected-note @below {{when applied to this op}}
  %0 = linalg.copy ins(%none : tensor<0xf32>) outs(%none : tensor<0xf32>) -> tensor<0xf32>
  // expected-note @below {{when applied to this op}}
  %1 = linalg.copy ins(%long : tensor<1024xf32>) outs(%long : tensor<1024xf32>) -> tensor<1024xf32>
  // expected-note @below {{when applied to this op}}
  %2 = linalg.copy ins(%tall : !tall) outs(%tall : !tall) -> !tall
  // expected-note @below {{when applied to this op}}
  %same = memref.cast %m : memref<8xf32> to memref<?xf32>
  // expected-note @below {{when applied to this op}}
  linalg.copy ins(%same : memref<?xf32>) outs(%m : memref<8xf32>)
  // expected-note @below {{when applied to this op}}
  %3 = tensor.pad %a low[2] high[0] {
  ^bb0(%j: index):
    tensor.yield %j : index
  } : tensor<2xindex> to tensor<4xindex>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy", "tensor.pad", "memref.cast"]} in %root : (!op) -> !op
    // expected-error @below {{expected 1 to 3 static, positive extents, got 'tensor<0xf32>'}}
    // expected-error @below {{expected a thread for each vector in a row of 'tensor<1024xf32>', got 32 threads}}
    // expected-error @below {{expected at most 16777216 rows}}
    // expected-error @below {{expected 'linalg.copy' or 'tensor.pad', got 'memref.cast'}}
    // expected-error @below {{expected a source apart from the destination, got one that may overlap it}}
    // expected-error @below {{expected one value for all the padding, got one that the op computes}}
    %forall, %tile = transform.graft.structured.gpu.map_copy_to_threads %t
      total_num_threads = 32 desired_bit_alignment = 128 : (!op) -> (!op, !op)
    transform.yield
  }
}
