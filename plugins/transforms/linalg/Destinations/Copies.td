include "graft/Op.td"

def InsertSliceToCopyOp : Graft_EachOp<"graft.structured.insert_slice_to_copy",
    "::mlir::Operation *", [Graft_ConsumesTarget]> {
  let summary = "Spells out the copy that an insertion of a slice makes";
  let description = [{
    The source of a `tensor.insert_slice` or a `tensor.parallel_insert_slice` is
    first copied, by a `linalg.copy`, into that slice of the destination. The
    result is the copy, which later steps can tile. A source that is a copy
    already stays as it is.
  }];
  let refuses = ["any other op, and one whose copy would not be valid."];
  let generates = ["linalg", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%row: tensor<4xf32>, %a: tensor<2x4xf32>) -> tensor<2x4xf32> {
      %r = tensor.insert_slice %row into %a[1, 0] [1, 4] [1, 1]
        : tensor<4xf32> into tensor<2x4xf32>
      return %r : tensor<2x4xf32>
    }
  }];
  let exampleSteps = [{
    %insert = transform.structured.match ops{["tensor.insert_slice"]} in %root : (!op) -> !op
    %copy = transform.graft.structured.insert_slice_to_copy %insert : (!op) -> !op
  }];
}

def LinalgCopyToMemrefOp : Graft_EachOp<"graft.structured.linalg_copy_to_memref",
    "::mlir::linalg::CopyOp", [Graft_ConsumesTarget]> {
  let summary = "Turns a `linalg.copy` of buffers into a `memref.copy`";
  let description = [{
    The result is the new copy. The buffers are assumed not to overlap, unless they
    provably do.
  }];
  let refuses = [
    "a copy of tensors, and one that converts or broadcasts its source.",
    "a buffer whose layout is not strided, and buffers that provably overlap."];
  let generates = ["memref"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%a: memref<4xf32>, %b: memref<4xf32>) {
      linalg.copy ins(%a : memref<4xf32>) outs(%b : memref<4xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %plain = transform.graft.structured.linalg_copy_to_memref %copy : (!op) -> !op
  }];
}
