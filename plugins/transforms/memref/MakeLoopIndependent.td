include "graft/Op.td"

def MakeAllocaLoopIndependentOp : Graft_EachOp<"graft.memref.make_loop_independent",
    "::mlir::memref::AllocaOp", [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Gives a stack buffer a size that is the same in every iteration";
  let description = [{
    Replaces a `memref.alloca` by a view of one whose sizes are upper bounds over
    the `num_loops` innermost `scf.for` ops around it, so that it can be hoisted.
    The memory space and the alignment are kept. The result holds the view, or the
    op itself if its sizes are such bounds already.

    The view is a `memref.subview`. If a user relies on the layout, as a call or a
    reshape does, it is a `memref.reinterpret_cast` to the old type.
  }];
  let refuses = [
    "an op with fewer than `num_loops` loops around it.",
    "a size with no such bound, or bounds whose product overflows.",
    "a buffer with a layout."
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
    func.func @f(%x: f32) {
      %c1 = arith.constant 1 : index
      %c9 = arith.constant 9 : index
      scf.for %i = %c1 to %c9 step %c1 {
        %t = memref.alloca(%i) : memref<?xf32>
        linalg.fill ins(%x : f32) outs(%t : memref<?xf32>)
      }
      return
    }
  }];
  let exampleSteps = [{
    %t = transform.structured.match ops{["memref.alloca"]} in %root : (!op) -> !op
    %view = transform.graft.memref.make_loop_independent %t {num_loops = 1} : (!op) -> !op
  }];
}
