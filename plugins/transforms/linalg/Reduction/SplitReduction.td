include "graft/Op.td"

def SplitReductionOp : Graft_EachOp<"graft.structured.split_reduction",
    "::mlir::linalg::LinalgOp", [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Splits a reduction loop into a parallel loop and a shorter reduction";
  let description = [{
    The first reduction loop, of extent K, becomes an outer and an inner loop.
    One of them is parallel, and indexes a tensor of partial results at
    `insert_split_dimension`. A second op merges those into the init.

    | Form | Outer loop | Inner loop |
    |---|---|---|
    | default | `split_factor`, parallel | K / `split_factor` |
    | `inner_parallel` | K / `split_factor` | `split_factor`, parallel |
    | `use_scaling_algorithm` | K / `split_factor`, parallel | `split_factor` |

    The inputs are reshaped with `tensor.expand_shape`. The scaling form leaves
    them as they are, and indexes them with both loops. `use_alloc` makes the
    partial results with `bufferization.alloc_tensor`, not `tensor.empty`.

    The results hold that op, its fill, the split op and the merge. With several
    inits, all but the third hold one op for each.
  }];
  let refuses = [
    "an op on buffers, or with no reduction loop.",
    "a factor below 2, or one that does not divide a static extent.",
    "a position beyond the rank of an init.",
    "`inner_parallel` together with `use_scaling_algorithm`.",
    "an init that the split loop indexes.",
    "a body that does not end in one associative and commutative op on each init, or has side effects."];
  let generates = ["affine", "arith", "bufferization", "complex", "linalg", "tensor"];
  let paramNames = ["split_factor", "insert_split_dimension"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      OptionalAttr<I64Attr>:$split_factor,
      OptionalAttr<I64Attr>:$insert_split_dimension,
      UnitAttr:$inner_parallel,
      UnitAttr:$use_scaling_algorithm,
      UnitAttr:$use_alloc), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$init_or_alloc_op,
                      TransformHandleTypeInterface:$fill_op,
                      TransformHandleTypeInterface:$split_linalg_op,
                      TransformHandleTypeInterface:$combining_linalg_op);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: tensor<64xf32>, %b: tensor<64xf32>, %c: tensor<f32>) -> tensor<f32> {
      %r = linalg.dot ins(%a, %b : tensor<64xf32>, tensor<64xf32>)
                      outs(%c : tensor<f32>) -> tensor<f32>
      return %r : tensor<f32>
    }
  }];
  let exampleSteps = [{
    %dot = transform.structured.match ops{["linalg.dot"]} in %root : (!op) -> !op
    %empty, %fill, %split, %merge = transform.graft.structured.split_reduction %dot
      {split_factor = 4} : (!op) -> (!op, !op, !op, !op)
  }];
}
