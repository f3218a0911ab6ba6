include "graft/Op.td"

def FoldViewsOp : Graft_EachOp<"graft.structured.fold_views", "::mlir::func::FuncOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Takes reshapes, slices and concatenations from between the Linalg ops of a function";
  let description = [{
    Run it before `structured.fuse_elementwise`, which stops at those ops.

    - An op that reads a collapsed result gets a loop for each of the dimensions
      that were merged, and reads the result itself. So does a contraction whose
      batch is expanded next. This is how repeated heads become a broadcast.
    - An expansion or a slice of an elementwise op moves to that op's inputs,
      unless the op could share the kernel of a reduction.
    - A concatenation of up to `max_pieces` tensors becomes one elementwise op
      that also computes its pieces, unless all but one of them can be computed
      in place. Insertions that fill an empty tensor count as a concatenation.
    - A result that nothing uses, such as the index beside a maximum, is no
      longer computed. Nor is an elementwise op that only `tensor.extract`
      reads, if an earlier one is the same.

    The time is linear in the size of the function.
  }];
  let refuses = ["`max_pieces` that is not from 0 to 16."];
  let generates = ["affine", "arith", "linalg", "scf", "tensor"];
  let paramNames = ["max_pieces"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            DefaultValuedAttr<I64Attr, "4">:$max_pieces), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$function);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: tensor<2x4xf32>) -> tensor<8xf32> {
      %e = tensor.empty() : tensor<2x4xf32>
      %x = linalg.exp ins(%a : tensor<2x4xf32>) outs(%e : tensor<2x4xf32>) -> tensor<2x4xf32>
      %c = tensor.collapse_shape %x [[0, 1]] : tensor<2x4xf32> into tensor<8xf32>
      %f = tensor.empty() : tensor<8xf32>
      %r = linalg.abs ins(%c : tensor<8xf32>) outs(%f : tensor<8xf32>) -> tensor<8xf32>
      return %r : tensor<8xf32>
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %folded = transform.graft.structured.fold_views %f : (!op) -> !op
  }];
}
