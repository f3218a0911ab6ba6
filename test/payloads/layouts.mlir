// Ops that move elements, between ops that compute.
!m = tensor<5x6xf32>
!p = tensor<2x3x4x2xf32>
func.func @layouts(%a: !m, %b: !m, %x: f32)
    -> (tensor<8x7xf32>, !p, !m, tensor<5x18xf32>, !m, !m, tensor<6xf32>, tensor<3x10xf32>, tensor<30xf32>,
        tensor<2x6xf32>, !m, !m) {
  %e = tensor.empty() : !m
  %sum = linalg.add ins(%a, %b : !m, !m) outs(%e : !m) -> !m
  %padded = tensor.pad %sum low[1, 0] high[2, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : !m to tensor<8x7xf32>
  %ep = tensor.empty() : !p
  %packed = linalg.pack %a padding_value(%x : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
    inner_tiles = [4, 2] into %ep : !m -> !p
  %unpacked = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
    inner_tiles = [4, 2] into %e : !p -> !m
  %product = arith.mulf %a, %b : !m
  %joined = tensor.concat dim(1) %product, %a, %sum : (!m, !m, !m) -> tensor<5x18xf32>

  // The slice and its source must outlive the insertions.
  %exp = math.exp %b : !m
  %slice = tensor.extract_slice %exp[0, 1] [2, 3] [2, 2] : !m to tensor<2x3xf32>
  %moved = tensor.insert_slice %slice into %exp[1, 1] [2, 3] [1, 1] : tensor<2x3xf32> into !m
  %column = tensor.extract_slice %exp[0, 2] [5, 1] [1, 1] : !m to tensor<5xf32>
  %twice = tensor.insert_slice %column into %a[0, 5] [5, 1] [1, 1] : tensor<5xf32> into !m
  %flat = tensor.collapse_shape %slice [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>

  %shape = arith.constant dense<[3, 10]> : tensor<2xi64>
  %difference = arith.subf %a, %b : !m
  %reshaped = tensor.reshape %difference(%shape) : (!m, tensor<2xi64>) -> tensor<3x10xf32>
  %tanh = math.tanh %a : !m
  %line = tensor.collapse_shape %tanh [[0, 1]] : !m into tensor<30xf32>
  %squared = arith.mulf %line, %line : tensor<30xf32>

  %rows = arith.constant dense<[[4], [1]]> : tensor<2x1xi32>
  %gathered = tensor.gather %a[%rows] gather_dims([0]) : (!m, tensor<2x1xi32>) -> tensor<2x6xf32>
  %scattered = tensor.scatter %gathered into %b[%rows] scatter_dims([0]) unique
    : (tensor<2x6xf32>, !m, tensor<2x1xi32>) -> !m
  %generated = tensor.generate {
  ^bb0(%i: index, %j: index):
    %k = arith.muli %i, %j : index
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    tensor.yield %f : f32
  } : !m
  return %padded, %packed, %unpacked, %joined, %moved, %twice, %flat, %reshaped, %squared, %gathered, %scattered, %generated
    : tensor<8x7xf32>, !p, !m, tensor<5x18xf32>, !m, !m, tensor<6xf32>, tensor<3x10xf32>, tensor<30xf32>,
      tensor<2x6xf32>, !m, !m
}
