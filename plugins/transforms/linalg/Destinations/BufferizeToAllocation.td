include "graft/Op.td"

def BufferizeToAllocationOp : Graft_Op<"graft.structured.bufferize_to_allocation",
    [DeclareOpInterfaceMethods<TransformOpInterface>,
     DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Bufferizes one op, with its result in a new buffer";
  let description = [{
    The target is a `tensor.pad`, a `bufferization.alloc_tensor`, or an op with one
    tensor operand that it writes or that its result aliases, which is first copied
    into the buffer. That op may be in a `vector.mask`, which is then the target.
    Users get a `bufferization.to_tensor` of the buffer. With
    `bufferize_destination_only` only that operand moves, and the op stays on
    tensors. The results are the buffers, and all the new ops.

    - `memcpy_op` is `bufferization.materialize_in_destination`, `memref.copy` or
      `linalg.copy`.
    - `alloc_op` is `memref.alloc` or `memref.alloca`, in `memory_space`.
    - `emit_dealloc` frees a `memref.alloc` at the end of its block.

    A buffer that may outlive its block, as that of a returned tensor does, is
    always a `memref.alloc` and is not freed.
  }];
  let refuses = [
    "a memory space or an element type that a memref cannot have, and a tensor with an encoding or no rank.",
    "an op that would need no new buffer, or several.",
    "a call, a masked op in place of its mask, and an op that MLIR cannot bufferize alone.",
    "an op with a region, other than a Linalg op, without `bufferize_destination_only`; and a pad or an allocation with it."];
  let generates = ["affine", "arith", "bufferization", "linalg", "memref", "scf", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target,
      OptionalAttr<AnyAttr>:$memory_space,
      DefaultValuedStrAttr<StrAttr, "bufferization.materialize_in_destination">:$memcpy_op,
      DefaultValuedStrAttr<StrAttr, "memref.alloc">:$alloc_op,
      UnitAttr:$bufferize_destination_only,
      UnitAttr:$emit_dealloc);
  let results = (outs Transform_AnyValue:$allocated_buffer, Transform_AnyOpType:$new_ops);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @f(%a: tensor<3xf32>, %zero: f32, %i: index) -> f32 {
      %padded = tensor.pad %a low[0] high[1] {
      ^bb0(%j: index):
        tensor.yield %zero : f32
      } : tensor<3xf32> to tensor<4xf32>
      %r = tensor.extract %padded[%i] : tensor<4xf32>
      return %r : f32
    }
  }];
  let exampleSteps = [{
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    %buffer, %new = transform.graft.structured.bufferize_to_allocation %pad
      {memory_space = 3, emit_dealloc} : !op
  }];
}
