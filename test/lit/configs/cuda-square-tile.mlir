// RUN: graft-run %s --config=cuda --device=sim --check \
// RUN:   --set=tile_m=4 --set=tile_n=8 --set=tile_k=1 --set=thread_m=4 --set=thread_n=4

// Each thread reads a column of %b, which must go along the rows of its square tile.
func.func @f(%a: tensor<9x2xi32>, %b: tensor<9x2xi32>, %c: tensor<9x9xi32>) -> tensor<9x9xi32> {
  %r = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                      affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<9x2xi32>, tensor<9x2xi32>) outs(%c : tensor<9x9xi32>) -> tensor<9x9xi32>
  return %r : tensor<9x9xi32>
}
