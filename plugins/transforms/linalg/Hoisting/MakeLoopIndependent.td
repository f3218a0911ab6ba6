include "graft/Op.td"

def MakeTensorLoopIndependentOp : Graft_EachOp<"graft.tensor.make_loop_independent",
    "::mlir::Operation *", [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Gives a tensor a size that is the same in every iteration";
  let description = [{
    Replaces a `tensor.empty` or a `tensor.pad` by a slice of one whose sizes, or
    amounts of padding, are upper bounds over the `num_loops` innermost `scf.for`
    ops around it. The result holds the `tensor.extract_slice`, or the op itself if
    its numbers are such bounds already.
  }];
  let refuses = [
    "any other op, and a `tensor.pad` whose value differs from element to element.",
    "an op with fewer than `num_loops` loops around it.",
    "a size with no such bound, or bounds whose product overflows."
  ];
  let generates = ["affine", "arith", "memref", "tensor"];
  let paramNames = ["num_loops"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            OptionalAttr<I64Attr>:$num_loops), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func private @use(tensor<?xf32>)
    func.func @f() {
      %c1 = arith.constant 1 : index
      %c9 = arith.constant 9 : index
      scf.for %i = %c1 to %c9 step %c1 {
        %t = tensor.empty(%i) : tensor<?xf32>
        func.call @use(%t) : (tensor<?xf32>) -> ()
      }
      return
    }
  }];
  let exampleSteps = [{
    %t = transform.structured.match ops{["tensor.empty"]} in %root : (!op) -> !op
    %slice = transform.graft.tensor.make_loop_independent %t {num_loops = 1} : (!op) -> !op
  }];
}
