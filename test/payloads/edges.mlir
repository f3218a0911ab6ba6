// Rank 0, extent 0, scalars between ops, constants, and results that no op computes.
!v = tensor<3xf32>
!s = tensor<f32>
!none = tensor<0x3xf32>
func.func @edges(%v: !v, %s: !s, %x: f32, %n: i32, %none: !none)
    -> (!v, !v, !v, !v, !v, f32, i32, !s, !none, !v, !v, !v, tensor<1x3xf32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %e = tensor.empty() : !v
  %weights = arith.constant dense_resource<weights> : !v
  %table = arith.constant dense<[1.5, -2.0, 3.0]> : !v
  %splat = arith.constant dense<7.0> : !v
  %scaled = arith.mulf %v, %weights : !v
  %dot = linalg.dot ins(%scaled, %table : !v, !v) outs(%s : !s) -> !s
  %sum = tensor.extract %dot[] : !s
  %y = arith.addf %sum, %x : f32
  %filled = linalg.fill ins(%y : f32) outs(%e : !v) -> !v
  %first = tensor.extract %scaled[%c0] : !v
  %changed = tensor.insert %first into %filled[%c2] : !v
  %listed = tensor.from_elements %x, %y, %first : !v
  %both = arith.addf %changed, %listed : !v
  %square = arith.muli %n, %n : i32
  %tanh = math.tanh %dot : !s
  %nothing = math.exp %none : !none
  %same = linalg.reduce { arith.addf } ins(%nothing : !none) outs(%v : !v) dimensions = [0]
  %row = tensor.expand_shape %v [[0, 1]] output_shape [1, 3] : !v into tensor<1x3xf32>
  return %v, %table, %splat, %scaled, %scaled, %y, %square, %tanh, %nothing, %same, %changed, %both, %row
    : !v, !v, !v, !v, !v, f32, i32, !s, !none, !v, !v, !v, tensor<1x3xf32>
}

{-#
  dialect_resources: {builtin: {weights: "0x040000000000803F000000C000004040"}}
#-}
