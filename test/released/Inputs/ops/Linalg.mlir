!op = !transform.any_op
func.func @f(%a: memref<64x32xf32>, %b: memref<32x64xf32>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x32xf32>, memref<32x64xf32>) outs(%c : memref<64x64xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %launch = transform.graft.kernel.launch_contraction %op {tile_m = 32, thread_m = 4} : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<8x4xf32>, %sums: memref<8xf32>) {
  linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%sums : memref<8xf32>) dimensions = [1]
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %launch = transform.graft.kernel.launch_reduction %op {vector_bytes = 4} : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<100x3xf32>, %b: memref<100x3xf32>) {
  linalg.exp ins(%a : memref<100x3xf32>) outs(%b : memref<100x3xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %launch = transform.graft.kernel.launch_threads %op {threads = 128} : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<8x64xf32>, %b: memref<64x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %b : memref<8x64xf32>, memref<64x8xf32>) outs(%c : memref<8x8xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.graft.kernel.match_contraction %op {min_rows = 4, min_columns = 4} : (!op) -> ()
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<8x64xf32>, %b: memref<64x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %b : memref<8x64xf32>, memref<64x8xf32>) outs(%c : memref<8x8xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.graft.kernel.match_reduction %op {min_depth = 32} : (!op) -> ()
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
  linalg.exp ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    transform.graft.kernel.match_vectorizable %op : !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<2x2xf32>, %b: memref<2x4xf32>, %c: memref<2x4xf32>) {
  linalg.matmul ins(%a, %b : memref<2x2xf32>, memref<2x4xf32>) outs(%c : memref<2x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %call = transform.graft.kernel.multiply_panels %op {unroll = 1} : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<64xf32>, %b: memref<64xf32>) {
  linalg.abs ins(%a : memref<64xf32>) outs(%b : memref<64xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.abs"]} in %root : (!op) -> !op
    %call = transform.graft.kernel.vectorize_loops %op : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%x: f32, %t: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %r = linalg.fill ins(%x : f32) outs(%t : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %fill = transform.graft.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %width = transform.graft.match.structured %fill : (!op) -> !transform.param<i64> {
    ^bb0(%it: !op):
      %last = transform.graft.match.structured.dim %it[-1] {parallel}
        : (!op) -> !transform.param<i64>
      transform.graft.match.structured.yield %last : !transform.param<i64>
    }
    transform.annotate %fill "width" = %width : !op, !transform.param<i64>
    transform.yield
  }
}
// -----
!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>)
                     outs(%c : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %linalg = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %linalg : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.body %it {contraction = ["arith.mulf", "arith.addf"]} : !op
    }
    transform.yield
  }
}
// -----
!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>)
                     outs(%c : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %linalg = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %linalg : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.classify_contraction_dims %it : (!op) -> (!n, !n, !n, !n)
    }
    transform.yield
  }
}
// -----
!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%image: memref<10xf32>, %filter: memref<3xf32>, %out: memref<8xf32>) {
  linalg.conv_1d ins(%image, %filter : memref<10xf32>, memref<3xf32>) outs(%out : memref<8xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %linalg = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %linalg : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.classify_convolution_dims %it : (!op) -> (!n, !n, !n, !n, !n, !n, !n, !n)
    }
    transform.yield
  }
}
// -----
!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>)
                     outs(%c : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %linalg = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %linalg : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.dim %it[except(-1)] {parallel} : (!op) -> !n
    }
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f() -> tensor<4xf16> {
  %t = tensor.empty() : tensor<4xf16>
  return %t : tensor<4xf16>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %empty = transform.graft.structured.match ops{["tensor.empty"]} in %root : (!op) -> !op
    %value = transform.get_result %empty[0] : (!op) -> !transform.any_value
    %bits = transform.graft.match.structured.elemental_bitwidth %value
      : (!transform.any_value) -> !transform.param<i64>
    transform.annotate %empty "bits" = %bits : !op, !transform.param<i64>
    transform.yield
  }
}
// -----
!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>)
                     outs(%c : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %linalg = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %linalg : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.init %it[0] {projected_permutation} : (!op) -> !transform.any_value
    }
    transform.yield
  }
}
// -----
!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>)
                     outs(%c : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %linalg = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %linalg : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.input %it[0] {projected_permutation} : (!op) -> !transform.any_value
    }
    transform.yield
  }
}
// -----
!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>)
                     outs(%c : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %linalg = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %linalg : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.num_inits %it : (!op) -> !n
    }
    transform.yield
  }
}
// -----
!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>)
                     outs(%c : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %linalg = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %linalg : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.num_inputs %it : (!op) -> !n
    }
    transform.yield
  }
}
// -----
!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>)
                     outs(%c : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %linalg = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %linalg : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.rank %it : (!op) -> !n
    }
    transform.yield
  }
}
// -----
!op = !transform.any_op
!n = !transform.param<i64>
func.func @f(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>)
                     outs(%c : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %linalg = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %linalg : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.result %it[-1] single : (!op) -> !op
    }
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%x: f32, %t: memref<4xf32>) {
  linalg.fill ins(%x : f32) outs(%t : memref<4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %fill = transform.graft.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %matched = transform.graft.match.structured failures(suppress) %fill : (!op) -> !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.yield %it : !op
    }
    transform.annotate %matched "structured" : !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%x: f32, %out: memref<8xf32>) {
  %e = tensor.empty() : tensor<2x4xf32>
  %t = linalg.fill ins(%x : f32) outs(%e : tensor<2x4xf32>) -> tensor<2x4xf32>
  %r = tensor.collapse_shape %t [[0, 1]] : tensor<2x4xf32> into tensor<8xf32>
  bufferization.materialize_in_destination %r in restrict writable %out
    : (tensor<8xf32>, memref<8xf32>) -> ()
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %done = transform.graft.structured.assign_buffers %f : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @row(%a: tensor<1x6xf32>, %w: tensor<1x3xf32>, %c: tensor<1x4xf32>)
    -> tensor<1x4xf32> {
  %r = linalg.conv_2d ins(%a, %w : tensor<1x6xf32>, tensor<1x3xf32>)
                      outs(%c : tensor<1x4xf32>) -> tensor<1x4xf32>
  return %r : tensor<1x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %conv = transform.structured.match ops{["linalg.conv_2d"]} in %root : (!op) -> !op
    %line = transform.graft.structured.decompose %conv : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: tensor<5xf32>, %i: index, %zero: f32) -> vector<4xf32> {
  %p = tensor.pad %a low[0] high[3] {
  ^bb0(%j: index):
    tensor.yield %zero : f32
  } : tensor<5xf32> to tensor<8xf32>
  %v = vector.transfer_read %p[%i], %zero {in_bounds = [true]} : tensor<8xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.graft.structured.fold_pad_into_reads %pad : !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %p = linalg.exp ins(%a : tensor<8xf32>) outs(%b : tensor<8xf32>) -> tensor<8xf32>
  %r = linalg.negf ins(%p : tensor<8xf32>) outs(%b : tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %neg = transform.structured.match ops{["linalg.negf"]} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.fuse %neg tile_sizes [4] : (!op) -> (!op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: tensor<4x8xf32>) -> tensor<8x4xf32> {
  %e = tensor.empty() : tensor<8x4xf32>
  %t = linalg.transpose ins(%a : tensor<4x8xf32>) outs(%e : tensor<8x4xf32>) permutation = [1, 0]
  %r = linalg.exp ins(%t : tensor<8x4xf32>) outs(%e : tensor<8x4xf32>) -> tensor<8x4xf32>
  return %r : tensor<8x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %fused = transform.graft.structured.fuse_elementwise %f : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: tensor<8xf32>, %b: tensor<8xf32>, %c: tensor<8xf32>) -> tensor<8xf32> {
  %p = linalg.exp ins(%a : tensor<8xf32>) outs(%b : tensor<8xf32>) -> tensor<8xf32>
  %r = linalg.negf ins(%p : tensor<8xf32>) outs(%c : tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %neg = transform.structured.match ops{["linalg.negf"]} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.tile_using_forall %neg tile_sizes [4]
      : (!op) -> (!op, !op)
    %fused, %same = transform.graft.structured.fuse_into_containing_op %exp into %loop
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @exp(%a: memref<4xf32>, %b: memref<4xf32>) {
  linalg.exp ins(%a : memref<4xf32>) outs(%b : memref<4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %generic = transform.graft.structured.generalize %exp : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: tensor<5x7xf32>, %b: tensor<7x6xf32>, %c: tensor<5x6xf32>) -> tensor<5x6xf32> {
  %m = linalg.matmul ins(%a, %b : tensor<5x7xf32>, tensor<7x6xf32>) outs(%c : tensor<5x6xf32>) -> tensor<5x6xf32>
  %e = linalg.exp ins(%m : tensor<5x6xf32>) outs(%c : tensor<5x6xf32>) -> tensor<5x6xf32>
  return %e : tensor<5x6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %copy, %rest = transform.graft.structured.group_epilogue %m
      {multiples = [4, 4], reduction_multiple = 8} : (!op) -> (!op, !op)
    %tile, %loop = transform.structured.tile_using_forall %copy tile_sizes [4, 4] : (!op) -> (!op, !op)
    %fused, %new = transform.structured.fuse_into_containing_op %rest into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<4x8xf32>, %b: memref<8x4xf32>) {
  linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>]}
      ins(%a : memref<4x8xf32>) outs(%b : memref<8x4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %generic = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %swapped = transform.graft.structured.interchange %generic iterator_interchange = [1, 0]
      : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: tensor<2x8x8xf32>) -> tensor<2x8x8xf32> {
  %m = linalg.batch_matmul ins(%a, %a : tensor<2x8x8xf32>, tensor<2x8x8xf32>) outs(%a : tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
  return %m : tensor<2x8x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.batch_matmul"]} in %root : (!op) -> !op
    // 1, 4, 2, 0
    %sizes = transform.graft.structured.loop_sizes %m {parallel = [4, 2], outer = 1}
      : (!op) -> !transform.any_param
    %tile, %loop = transform.graft.structured.tile_using_forall %m tile_sizes *(%sizes)
      : (!op, !transform.any_param) -> (!op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%x: f32, %y: f64) -> (f32, f64) {
  %a = arith.negf %x : f32
  %b = arith.negf %y : f64
  return %a, %b : f32, f64
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %wide = transform.graft.structured.match ops{["arith.negf"]} filter_result_type = f64
      in %root : (!op) -> !op
    transform.annotate %wide "wide" : !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<14xf32>, %b: memref<14xf32>) {
  linalg.copy ins(%a : memref<14xf32>) outs(%b : memref<14xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %low, %high, %point = transform.graft.structured.multitile_sizes %copy
      {dimension = 0, target_size = 4} : (!op) -> !transform.param<i64>
    %parts = transform.graft.structured.split %copy after %point {dimension = 0}
      : !op, !transform.param<i64>
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @dot(%a: tensor<6xf32>, %b: tensor<6xf32>, %c: tensor<f32>) -> tensor<f32> {
  %sum = linalg.dot ins(%a, %b : tensor<6xf32>, tensor<6xf32>)
                    outs(%c : tensor<f32>) -> tensor<f32>
  return %sum : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %dot = transform.structured.match ops{["linalg.dot"]} in %root : (!op) -> !op
    %padded, %pads, %copy = transform.graft.structured.pad %dot pad_to_multiple_of [4]
        {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @fill(%a: memref<8xf32>, %value: f32) {
  %part = memref.subview %a[0] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2]>>
  linalg.fill ins(%value : f32) outs(%part : memref<4xf32, strided<[2]>>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %local = transform.graft.structured.promote %fill {use_alloca} : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @size() -> index {
  %size = arith.constant 4 : index
  return %size : index
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %old = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    %new = transform.graft.structured.replace %old {
      %size = arith.constant 8 : index
    } : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<?x4xf32>, %b: memref<?x4xf32>) {
  linalg.copy ins(%a : memref<?x4xf32>) outs(%b : memref<?x4xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %row = transform.graft.structured.scalarize %copy : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<10xf32>, %b: memref<10xf32>) {
  linalg.copy ins(%a : memref<10xf32>) outs(%b : memref<10xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %parts = transform.graft.structured.split %copy after 8 {dimension = 0} : !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: tensor<64xf32>, %b: tensor<64xf32>, %c: tensor<f32>) -> tensor<f32> {
  %r = linalg.dot ins(%a, %b : tensor<64xf32>, tensor<64xf32>)
                  outs(%c : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %dot = transform.structured.match ops{["linalg.dot"]} in %root : (!op) -> !op
    %empty, %fill, %split, %merge = transform.graft.structured.split_reduction %dot
      {split_factor = 4} : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: tensor<64xf32>, %b: tensor<64xf32>, %c: tensor<f32>) -> tensor<f32> {
  %r = linalg.dot ins(%a, %b : tensor<64xf32>, tensor<64xf32>)
                  outs(%c : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %dot = transform.structured.match ops{["linalg.dot"]} in %root : (!op) -> !op
    %fill, %tile, %merge, %loop = transform.graft.structured.tile_reduction_using_for %dot
      by tile_sizes = [8] : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: tensor<64xf32>, %b: tensor<64xf32>, %c: tensor<f32>) -> tensor<f32> {
  %r = linalg.dot ins(%a, %b : tensor<64xf32>, tensor<64xf32>)
                  outs(%c : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %dot = transform.structured.match ops{["linalg.dot"]} in %root : (!op) -> !op
    %fill, %tile, %merge, %loop = transform.graft.structured.tile_reduction_using_forall %dot
      by num_threads = [4] : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: tensor<8x6xf32>, %b: tensor<8x6xf32>) -> tensor<8x6xf32> {
  %r = linalg.exp ins(%a : tensor<8x6xf32>) outs(%b : tensor<8x6xf32>) -> tensor<8x6xf32>
  return %r : tensor<8x6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %rows = transform.graft.structured.tile_using_for %exp tile_sizes [4, 0]
      : (!op) -> (!op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: tensor<8x6xf32>, %b: tensor<8x6xf32>) -> tensor<8x6xf32> {
  %r = linalg.exp ins(%a : tensor<8x6xf32>) outs(%b : tensor<8x6xf32>) -> tensor<8x6xf32>
  return %r : tensor<8x6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %grid = transform.graft.structured.tile_using_forall %exp tile_sizes [4, 3]
      (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sum = linalg.add ins(%a, %b : tensor<?xf32>, tensor<?xf32>)
                    outs(%b : tensor<?xf32>) -> tensor<?xf32>
  return %sum : tensor<?xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %add = transform.structured.match ops{["linalg.add"]} in %root : (!op) -> !op
    transform.graft.structured.vectorize %add vector_sizes [8] : !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @matmul(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>, %c: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %product = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>)
                           outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %product : tensor<4x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %done = transform.graft.structured.vectorize_children_and_apply_patterns %func
        : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%v: vector<4xf32>, %other: tensor<4xf32>, %out: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %c0 = arith.constant 0 : index
  %r = scf.forall (%i) in (2) shared_outs(%o = %out) -> tensor<2x4xf32> {
    %tile = vector.transfer_write %v, %other[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<4xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %o[%i, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<2x4xf32>
    }
  }
  return %r : tensor<2x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    transform.graft.structured.write_in_place %loop : !op
    transform.yield
  }
}
