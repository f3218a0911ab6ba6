include "graft/Op.td"

def FuseElementwiseOp : Graft_EachOp<"graft.structured.fuse_elementwise", "::mlir::func::FuncOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Fuses and orders the ops of a function on tensors, so that few kernels compute them";
  let description = [{
    Splats, `tensor.pad` and `tensor.generate` become Linalg ops. An elementwise
    op, which may transpose or broadcast, then moves into the ops that read it,
    also through a reshape of unit dimensions:

    - into its one reader, if that reads each element once;
    - into two such readers, if it is short and reads one whole tensor at most;
    - into any readers, such as contractions, if it takes a few cheap steps;
    - or else into its first reader, if that is elementwise, as a further result.

    With `inline_pads` 1, a pad of elements of 32 bits or more also moves into a
    reduction that is its one reader, such as a convolution.

    An op that can end a reduction's kernel is left for that. Each reduction gets
    an op of its own that sets its init, and both move to just before the first
    reader of the result, if that is elementwise.

    A fused op has at most 256 scalar ops and about 24 inputs. The body of
    each loop and branch is fused by itself. Regions of several blocks stay as
    they are. The time is linear in the size of the function.
  }];
  let generates = ["affine", "arith", "linalg", "scf", "tensor"];
  let paramNames = ["inline_pads"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            DefaultValuedAttr<I64Attr, "0">:$inline_pads), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$function);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: tensor<4x8xf32>) -> tensor<8x4xf32> {
      %e = tensor.empty() : tensor<8x4xf32>
      %t = linalg.transpose ins(%a : tensor<4x8xf32>) outs(%e : tensor<8x4xf32>) permutation = [1, 0]
      %r = linalg.exp ins(%t : tensor<8x4xf32>) outs(%e : tensor<8x4xf32>) -> tensor<8x4xf32>
      return %r : tensor<8x4xf32>
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %fused = transform.graft.structured.fuse_elementwise %f : (!op) -> !op
  }];
}
