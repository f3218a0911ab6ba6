include "graft/Op.td"

def PeelOp : Graft_EachOp<"graft.loop.peel", "::mlir::scf::ForOp", [Graft_ConsumesTarget]> {
  let summary = "Moves the partial last step of a loop, or its first, into a loop of its own";
  let description = [{
    Splits the loop where its last whole step ends, and simplifies the `affine.min`
    and `affine.max` ops that this decides. With `peel_front` it splits after the
    first iteration instead. The first result is the main loop, and the second the
    loop of at most one iteration. Both are empty when the original is.

    Where there is provably nothing to peel (the step divides the range, or with
    `peel_front` there is at most one iteration), the loop stays as it is and the
    second result gets nothing, unless `fail_if_already_divisible` is set.
  }];
  let refuses = [
    "a step that is not positive, or a counter of more than 64 bits.",
    "with `fail_if_already_divisible`, a loop with nothing to peel.",
    "an op in a loop or a branch whose result an affine op needs as a symbol."
  ];
  let generates = ["affine", "arith"];
  let arguments = (ins Transform_ConcreteOpType<"scf.for">:$target,
                       DefaultValuedAttr<BoolAttr, "false">:$peel_front,
                       DefaultValuedAttr<BoolAttr, "false">:$fail_if_already_divisible);
  let results = (outs TransformHandleTypeInterface:$peeled_loop,
                      TransformHandleTypeInterface:$remainder_loop);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%n: index) {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      scf.for %i = %c0 to %n step %c4 {
        %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%n]
        vector.print %size : index
      }
      return
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match ops{["scf.for"]} in %root
      : (!op) -> !transform.op<"scf.for">
    %main, %rest = transform.graft.loop.peel %loop : (!transform.op<"scf.for">) -> (!op, !op)
  }];
}
