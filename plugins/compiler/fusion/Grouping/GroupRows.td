include "graft/Op.td"

def GroupRowsOp : Graft_EachOp<"graft.structured.group_rows", "::mlir::func::FuncOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Gathers each reduction and the ops that spread its result over its row, for one kernel";
  let description = [{
    A group starts at a reduction on tensors. Its parallel loops number the
    rows, and its other loops the columns. Elementwise ops and reductions join
    if they keep within one row, and have the same columns or none. That finds
    softmax, its logarithm and the norms, however they are spelt.

    The ops of a group move next to each other. Each gets the attribute
    `graft.rows`, a map to its loops whose dimensions are the rows and whose
    symbols are the columns. The first also gets `graft.group_start`, and the
    last `graft.group_end`. The [strategies](kernels.md) check all of that
    again on buffers.

    A contraction that only feeds the group moves to just before it, and the
    group to just before a contraction that is its only reader. That is how
    the strategies for attention expect them.

    A group has at most `max_ops` ops, and rows of at most `max_length`
    elements. A dynamic length qualifies if there is more than one row. Run this
    after `structured.fuse_elementwise`.
  }];
  let refuses = ["`max_ops` that is not from 0 to 64, or a negative `max_length`."];
  let paramNames = ["max_ops", "max_length"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            DefaultValuedAttr<I64Attr, "24">:$max_ops,
                            DefaultValuedAttr<I64Attr, "262144">:$max_length), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$function);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%x: tensor<4x8xf32>, %zero: f32) -> tensor<4x8xf32> {
      %e = tensor.empty() : tensor<4xf32>
      %z = linalg.fill ins(%zero : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
      %s = linalg.reduce { arith.addf } ins(%x : tensor<4x8xf32>) outs(%z : tensor<4xf32>) dimensions = [1]
      %f = tensor.empty() : tensor<4x8xf32>
      %b = linalg.broadcast ins(%s : tensor<4xf32>) outs(%f : tensor<4x8xf32>) dimensions = [1]
      return %b : tensor<4x8xf32>
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %grouped = transform.graft.structured.group_rows %f : (!op) -> !op
  }];
}
