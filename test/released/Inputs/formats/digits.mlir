func.func @digits(%a: tensor<6x2x2xi32>, %b: tensor<6xi32>) -> tensor<6xi32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(n, i, j) -> (n, i, j)>, affine_map<(n, i, j) -> (n)>],
      iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%a : tensor<6x2x2xi32>) outs(%b : tensor<6xi32>) {
  ^bb0(%digit: i32, %number: i32):
    %ten = arith.constant 10 : i32
    %shifted = arith.muli %number, %ten : i32
    %next = arith.addi %shifted, %digit : i32
    linalg.yield %next : i32
  } -> tensor<6xi32>
  return %r : tensor<6xi32>
}
