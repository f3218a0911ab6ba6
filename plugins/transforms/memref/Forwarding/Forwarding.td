// Ops that let writes go straight to where their data is wanted.

include "graft/Op.td"

def TrimAllocOp : Graft_EachOp<"graft.memref.trim_alloc", "::mlir::memref::AllocOp",
    [Graft_ConsumesTarget]> {
  let summary = "Shrinks a padded buffer to the part of it that is read";
  let description = [{
    Applies to a buffer that vector transfers write, and that is read only
    through a `memref.subview` of its first elements. The buffer takes the shape
    of that view, and the writes drop what lies outside it. A buffer with no
    such view has nothing to trim, and stays as it is.
  }];
  let refuses = [
    "a buffer with such a view and another reader, or a write that does not span a trimmed dimension.",
    "a view whose users are not transfers and copies."];
  let generates = ["memref"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$trimmed);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%v: vector<8xf32>, %out: memref<5xf32>) {
      %c0 = arith.constant 0 : index
      %padded = memref.alloc() : memref<8xf32>
      vector.transfer_write %v, %padded[%c0] {in_bounds = [true]} : vector<8xf32>, memref<8xf32>
      %part = memref.subview %padded[0] [5] [1] : memref<8xf32> to memref<5xf32, strided<[1]>>
      memref.copy %part, %out : memref<5xf32, strided<[1]>> to memref<5xf32>
      return
    }
  }];
  let exampleSteps = [{
    %alloc = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !op
    %trimmed = transform.graft.memref.trim_alloc %alloc : (!op) -> !op
  }];
}

def ElideCopyOp : Graft_EachOp<"graft.memref.elide_copy", "::mlir::memref::CopyOp",
    [Graft_ConsumesTarget]> {
  let summary = "Computes in a function's argument what would be copied to it";
  let description = [{
    Replaces the allocation that the `memref.copy` reads by the argument that it
    writes, and erases the copy and any `memref.dealloc`. As in compiled code, the
    argument is assumed to overlap no other argument and no global.
  }];
  let refuses = [
    "a source that is not a `memref.alloc` in the block of the copy.",
    "a destination that is not a function's argument of the same type, with no other use.",
    "a source that escapes, is viewed, or is written after the copy, or whose alignment an access relies on.",
    "a copy in a function with the attribute `graft.may_alias`."];
  let generates = ["memref"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let hasCheck = 1;
  let examplePayload = [{
    func.func @f(%x: f32, %out: memref<5xf32>) {
      %temporary = memref.alloc() : memref<5xf32>
      linalg.fill ins(%x : f32) outs(%temporary : memref<5xf32>)
      memref.copy %temporary, %out : memref<5xf32> to memref<5xf32>
      return
    }
  }];
  let exampleSteps = [{
    %copy = transform.structured.match ops{["memref.copy"]} in %root : (!op) -> !op
    transform.graft.memref.elide_copy %copy : !op
  }];
}

def FoldSubviewsOp : Graft_EachOp<"graft.memref.fold_subviews", "::mlir::VectorTransferOpInterface",
    [Graft_ModifiesTarget]> {
  let summary = "Makes a vector transfer address the buffer behind its subviews";
  let description = [{
    Folds each `memref.subview` of unit strides and full rank into the indices
    of a transfer that is in bounds. Any other transfer stays as it is. MLIR's
    `fold_memref_alias_ops` does this too, but never ends on a transfer through a
    `memref.expand_shape` that it cannot fold.
  }];
  let generates = ["affine", "arith"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f(%v: vector<4xf32>, %i: index, %out: memref<16xf32>) {
      %half = memref.subview %out[8] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1], offset: 8>>
      vector.transfer_write %v, %half[%i] {in_bounds = [true]} : vector<4xf32>, memref<8xf32, strided<[1], offset: 8>>
      return
    }
  }];
  let exampleSteps = [{
    %write = transform.structured.match ops{["vector.transfer_write"]} in %root : (!op) -> !op
    transform.graft.memref.fold_subviews %write : !op
  }];
}
