// Ops that move elements, with dynamic extents.
!m = tensor<?x?xf32>
!v = tensor<?xf32>
!p = tensor<?x?x4xf32>
func.func @layouts_dynamic(%a: !m, %b: !m, %x: f32) -> (!m, !m, !m, !v, !p, !m, tensor<?x1x?xf32>, tensor<3xf32>, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %sum = arith.addf %a, %b : !m
  %padded = tensor.pad %sum low[1, %c1] high[2, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : !m to !m
  %exp = math.exp %padded : !m
  %joined = tensor.concat dim(0) %sum, %a : (!m, !m) -> !m
  %m = tensor.dim %sum, %c0 : !m
  %n = tensor.dim %joined, %c1 : !m
  %slice = tensor.extract_slice %exp[1, 0] [%m, %n] [1, 1] : !m to !m
  %moved = tensor.insert_slice %slice into %joined[2, 0] [%m, %n] [1, 1] : !m into !m
  %product = arith.mulf %a, %b : !m
  %line = tensor.collapse_shape %product [[0, 1]] : !m into !v
  %tiles = arith.ceildivsi %n, %c4 : index
  %ep = tensor.empty(%m, %tiles) : !p
  %packed = linalg.pack %a padding_value(%x : f32) inner_dims_pos = [1] inner_tiles = [4] into %ep : !m -> !p
  %unpacked = linalg.unpack %packed inner_dims_pos = [1] inner_tiles = [4] into %b : !p -> !m
  %wide = tensor.expand_shape %sum [[0, 1], [2]] output_shape [%m, 1, %n] : !m into tensor<?x1x?xf32>
  %abs = math.absf %wide : tensor<?x1x?xf32>
  %known = arith.constant dense<[1.0, 2.0, 4.0]> : tensor<3xf32>
  %unknown = tensor.cast %known : tensor<3xf32> to !v
  %root = math.sqrt %unknown : !v
  %again = tensor.cast %root : !v to tensor<3xf32>
  %rows = tensor.dim %exp, %c0 : !m
  return %exp, %joined, %moved, %line, %packed, %unpacked, %abs, %again, %rows
    : !m, !m, !m, !v, !p, !m, tensor<?x1x?xf32>, tensor<3xf32>, index
}
