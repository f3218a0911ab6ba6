// Odd maps, indices, gathers, reductions whose order matters, and inits that are written in part.
#id = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#vec = affine_map<(i) -> (i)>
!m = tensor<7x7xf32>
!v = tensor<7xf32>
!i = tensor<7xi32>
func.func @generics(%a: !m, %v: !v, %at: !i, %long: tensor<15xf32>)
    -> (!v, !i, !v, !m, !v, !m, tensor<15xf32>, tensor<f32>, !v, !v, !m, !m) {
  %e = tensor.empty() : !m
  %ev = tensor.empty() : !v
  %lowest = arith.constant dense<0xFF800000> : !v
  %none = arith.constant dense<-1> : !i
  %max, %argmax = linalg.generic {indexing_maps = [#id, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%a : !m) outs(%lowest, %none : !v, !i) {
  ^bb0(%x: f32, %best: f32, %where: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %wins = arith.cmpf ogt, %x, %best : f32
    %value = arith.select %wins, %x, %best : f32
    %place = arith.select %wins, %here, %where : i32
    linalg.yield %value, %place : f32, i32
  } -> (!v, !i)

  %horner = linalg.generic {indexing_maps = [#id, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%a, %v : !m, !v) outs(%v : !v) {
  ^bb0(%c: f32, %x: f32, %sum: f32):
    %p = arith.mulf %sum, %x : f32
    %s = arith.addf %p, %c : f32
    linalg.yield %s : f32
  } -> !v

  %exp = linalg.exp ins(%a : !m) outs(%e : !m) -> !m
  %diagonal = linalg.generic {indexing_maps = [#vec, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%v : !v) outs(%exp : !m) {
  ^bb0(%x: f32, %old: f32):
    linalg.yield %x : f32
  } -> !m

  %gathered = linalg.generic {indexing_maps = [#vec, #vec], iterator_types = ["parallel"]}
      ins(%at : !i) outs(%ev : !v) {
  ^bb0(%k: i32, %old: f32):
    %seven = arith.constant 7 : i32
    %inside = arith.remui %k, %seven : i32
    %row = arith.index_cast %inside : i32 to index
    %column = linalg.index 0 : index
    %x = tensor.extract %exp[%row, %column] : !m
    linalg.yield %x : f32
  } -> !v

  // An index of a producer that is read backwards and by a stride.
  %el = tensor.empty() : tensor<15xf32>
  %ramp = linalg.generic {indexing_maps = [#vec, #vec], iterator_types = ["parallel"]}
      ins(%long : tensor<15xf32>) outs(%el : tensor<15xf32>) {
  ^bb0(%x: f32, %old: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    %s = arith.addf %x, %f : f32
    linalg.yield %s : f32
  } -> tensor<15xf32>
  %skewed = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i * 2 + j floordiv 3)>, affine_map<(i, j) -> (6 - j, i)>, #id],
                            iterator_types = ["parallel", "parallel"]}
      ins(%ramp, %a : tensor<15xf32>, !m) outs(%e : !m) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %p = arith.mulf %x, %y : f32
    linalg.yield %p : f32
  } -> !m

  // Iterations that add to the same element.
  %overlaid = linalg.generic {indexing_maps = [#id, affine_map<(i, j) -> (i + j)>], iterator_types = ["reduction", "reduction"]}
      ins(%a : !m) outs(%long : tensor<15xf32>) {
  ^bb0(%x: f32, %sum: f32):
    %s = arith.addf %x, %sum : f32
    linalg.yield %s : f32
  } -> tensor<15xf32>

  // Only a splat gives the loops their extents.
  %halves = arith.constant dense<0.5> : !m
  %one = arith.constant dense<1.0> : tensor<f32>
  %total = linalg.reduce { arith.addf } ins(%halves : !m) outs(%one : tensor<f32>) dimensions = [0, 1]

  %sums, %products = linalg.reduce ins(%a, %exp : !m, !m) outs(%v, %v : !v, !v) dimensions = [0]
    (%x: f32, %y: f32, %sum: f32, %product: f32) {
      %s = arith.addf %x, %sum : f32
      %p = arith.mulf %y, %product : f32
      linalg.yield %s, %p : f32, f32
    }

  // A tensor that is read in two orders by the op that updates it.
  %negated = linalg.map { arith.negf } ins(%a : !m) outs(%e : !m)
  %symmetric, %turned = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, #id, affine_map<(i, j) -> (j, i)>],
                                        iterator_types = ["parallel", "parallel"]}
      ins(%negated : !m) outs(%negated, %e : !m, !m) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %s = arith.addf %x, %y : f32
    linalg.yield %s, %y : f32, f32
  } -> (!m, !m)
  return %max, %argmax, %horner, %diagonal, %gathered, %skewed, %overlaid, %total, %sums, %products, %symmetric, %turned
    : !v, !i, !v, !m, !v, !m, tensor<15xf32>, tensor<f32>, !v, !v, !m, !m
}
