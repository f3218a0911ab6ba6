"""A payload whose numbers show the order of its loops."""


def digits(rows):
    """Reads the four digits of each row as one decimal number."""
    return f"""
func.func @digits(%a: tensor<{rows}x2x2xi32>, %b: tensor<{rows}xi32>) -> tensor<{rows}xi32> {{
  %r = linalg.generic {{
      indexing_maps = [affine_map<(n, i, j) -> (n, i, j)>, affine_map<(n, i, j) -> (n)>],
      iterator_types = ["parallel", "reduction", "reduction"]}}
      ins(%a : tensor<{rows}x2x2xi32>) outs(%b : tensor<{rows}xi32>) {{
  ^bb0(%digit: i32, %number: i32):
    %ten = arith.constant 10 : i32
    %shifted = arith.muli %number, %ten : i32
    %next = arith.addi %shifted, %digit : i32
    linalg.yield %next : i32
  }} -> tensor<{rows}xi32>
  return %r : tensor<{rows}xi32>
}}"""
