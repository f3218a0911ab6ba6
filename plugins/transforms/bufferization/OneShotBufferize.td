include "graft/Op.td"
include "mlir/Dialect/Bufferization/IR/BufferizationEnums.td"

def OneShotBufferizeOp : Graft_EachOp<"graft.bufferization.one_shot_bufferize",
    "::mlir::Operation *", [Graft_ConsumesTarget]> {
  let summary = "Turns the tensors of a module or function into buffers";
  let description = [{
    Runs One-Shot Bufferize; the attributes are the options of that pass, and
    `layout{...}` is its `function-boundary-type-conversion`. `memcpy_op` is
    `memref.copy` or `linalg.copy`. The result is the target.

    A `vector.mask` bufferizes whatever it yields, and a copy that its op needs is
    made in front of the mask. An init that a Linalg op or a `vector.transfer_write`
    fills only in part keeps its other elements, and so does one whose reduction is
    empty at run time. A caller copies a result before it writes to it, if the callee
    returned a constant, or a tensor that shares its buffer with another result. A
    tensor loaded from a mutable global is copied if it may outlive a store.

    A copy of the target is bufferized and verified first, so that a failure is a
    refusal and leaves the target as it was.
  }];
  let refuses = [
    "a target that is neither module nor function, or with `bufferize_function_boundaries` no module.",
    "a tensor whose element type or memory space no memref can have.",
    "a function that would need a global that its symbol table does not get.",
    "with `bufferize_function_boundaries`, a `func.constant` of a function that takes or returns tensors.",
    "a target on which One-Shot Bufferize fails or leaves invalid IR, with its reason."
  ];
  let generates = ["affine", "arith", "bufferization", "linalg", "memref", "scf", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       OptionalAttr<LayoutMapOption>:$function_boundary_type_conversion,
                       DefaultValuedAttr<BoolAttr, "false">:$allow_return_allocs_from_loops,
                       DefaultValuedAttr<BoolAttr, "false">:$allow_unknown_ops,
                       DefaultValuedAttr<BoolAttr, "false">:$bufferize_function_boundaries,
                       DefaultValuedAttr<BoolAttr, "false">:$dump_alias_sets,
                       DefaultValuedAttr<BoolAttr, "false">:$test_analysis_only,
                       DefaultValuedAttr<BoolAttr, "false">:$print_conflicts,
                       DefaultValuedAttr<BoolAttr, "true">:$check_parallel_regions,
                       DefaultValuedAttr<StrAttr, "\"memref.copy\"">:$memcpy_op);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let hasCheck = 1;
  let hasVerifier = 1;
  let assemblyFormat = [{
    (`layout` `{` $function_boundary_type_conversion^ `}`)? $target attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%t: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
      %r = linalg.fill ins(%x : f32) outs(%t : tensor<8xf32>) -> tensor<8xf32>
      return %r : tensor<8xf32>
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %b = transform.graft.bufferization.one_shot_bufferize %f : (!op) -> !op
  }];
}
