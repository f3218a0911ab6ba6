// Ops that count, reorder and consume handles, and that fail on some targets.

include "graft/Op.td"

def MixedSuccessAndSilenceableOp : Graft_EachOp<"graft.test_mixed_success_and_silenceable",
    "::mlir::Operation *", [Graft_ReadsTarget]> {
  let summary = "Gives the targets that have the attribute `target_me`";
  let description = [{
    It fails definitely on a target with the attribute `fail_me`.
  }];
  let refuses = ["a target with neither attribute."];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$accepted);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let hasCheck = 1;
}

def PrintNumberOfAssociatedPayloadIROpsOp
    : Graft_Op<"graft.test_print_number_of_associated_payload_ir_ops",
        [DeclareOpInterfaceMethods<TransformOpInterface>, Graft_ReadsTarget]> {
  let summary = "Emits the size of a handle as a remark";
  let arguments = (ins TransformHandleTypeInterface:$handle);
  let assemblyFormat = "$handle attr-dict `:` type($handle)";
}

def ConsumeOperandEachOp : Graft_EachOp<"graft.test_consume_operand_each",
    "::mlir::Operation *", [Graft_ConsumesTarget]> {
  let summary = "Consumes a handle, and changes nothing";
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
}

def ReversePayloadOpsOp : Graft_Op<"graft.test_reverse_payload_ops",
    [DeclareOpInterfaceMethods<TransformOpInterface>, Graft_ReadsTarget]> {
  let summary = "Gives the ops of a handle in reverse order";
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$reversed);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
}

def EraseNextFunctionOp : Graft_EachOp<"graft.test_erase_next_function",
    "::mlir::func::FuncOp", [Graft_ConsumesTarget]> {
  let summary = "Gives each target function, and erases the function after it";
  let refuses = ["an op that is not a `func.func`.", "a function that no function follows."];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$kept);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
}
