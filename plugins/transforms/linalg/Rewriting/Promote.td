include "graft/Op.td"
include "mlir/Dialect/SCF/IR/DeviceMappingInterface.td"

def PromoteOp : Graft_EachOp<"graft.structured.promote", "::mlir::linalg::LinalgOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Makes a Linalg op work on local copies of its subviews";
  let description = [{
    Each operand in `operands_to_promote` (by default, each operand) that is a
    `memref.subview` is copied to a new buffer before the op, and an init is
    copied back after it. The result is the op.

    A buffer has the static upper bound of the subview's size, if there is one
    and `use_original_subview_size` is absent. With `use_full_tile_buffers`, a
    flag for each operand, or `use_full_tiles_by_default`, the op runs over the
    whole buffer, which is filled with zeros first.

    `use_alloca`, `alignment` and `memory_space` shape the allocation. Or else
    `mapping` holds `#gpu.memory_space<workgroup>` or
    `#gpu.memory_space<private>`; the buffer is then allocated at the start of
    the function, and copies to workgroup memory stand between barriers. In a
    parallel loop or a kernel, the buffer is a `memref.alloca` at the start of
    that body, so that iterations do not share it, and copies are `linalg.copy`.

    Operands are assumed not to overlap an init, unless they provably do.
  }];
  let refuses = [
    "an op on tensors, an operand number out of range, and a choice of operands with no subview among them.",
    "an alignment that is not a power of two, and a memory space that a memref cannot have.",
    "a mapping other than one workgroup or private memory space, or with a size that has no static bound.",
    "workgroup memory in a kernel whose threads are told apart by their ids, in a loop that is mapped to threads, or for an init that each thread has to itself.",
    "a GPU's memory, in a parallel loop or a kernel, for an init that is written in part: other threads may write the rest.",
    "elements with no fixed size in bytes that is a multiple of their alignment.",
    "an init that provably overlaps another operand, and a body that itself accesses a promoted buffer.",
    "full tiles of other elements than integers, floats and complex numbers.",
    "full tiles that make a loop run past the end of another operand.",
    "full tiles whose zeros may change a result, or on which the body may trap.",
  ];
  let generates = ["arith", "complex", "gpu", "linalg", "memref"];
  let paramNames = ["operands_to_promote", "alignment"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      DefaultValuedAttr<I64ArrayAttr, "{}">:$operands_to_promote,
      DefaultValuedAttr<BoolArrayAttr, "{}">:$use_full_tile_buffers,
      UnitAttr:$use_full_tiles_by_default,
      UnitAttr:$use_original_subview_size,
      UnitAttr:$use_alloca,
      OptionalAttr<AnyAttr>:$memory_space,
      OptionalAttr<DeviceMappingArrayAttr>:$mapping,
      OptionalAttr<I64Attr>:$alignment), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names, type($params)) attr-dict `:`
    custom<SemiFunctionType>(type($target), type($transformed), "false")
  }];
  let examplePayload = [{
    func.func @fill(%a: memref<8xf32>, %value: f32) {
      %part = memref.subview %a[0] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2]>>
      linalg.fill ins(%value : f32) outs(%part : memref<4xf32, strided<[2]>>)
      return
    }
  }];
  let exampleSteps = [{
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %local = transform.graft.structured.promote %fill {use_alloca} : (!op) -> !op
  }];
}
