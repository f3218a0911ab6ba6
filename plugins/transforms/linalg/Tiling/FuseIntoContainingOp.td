include "graft/Op.td"
include "Tiling/Common.td.inc"

def FuseIntoContainingOp : Graft_Op<"graft.structured.fuse_into_containing_op",
    [DeclareOpInterfaceMethods<TransformOpInterface, ["allowsRepeatedHandleOperands"]>,
     Graft_ConsumesTarget]> {
  let summary = "Computes producers inside the op that uses them";
  let description = [{
    Each use of a producer inside the containing op gets a copy of its own. For a
    `tensor.extract_slice` the copy computes just that slice, if the producer can
    be tiled so. For any other use it is the whole producer. A producer that
    feeds only other producers is fused after them. The originals stay, for
    dead-code elimination to remove.

    Two more things happen in an `scf.forall` whose iterations take each element
    exactly once. A producer of a shared output gives way to its own init. And a
    `linalg.generic` that is also used after the loop becomes a new result of it.
    Where extents are known only at run time, a loop that tiles one such extent
    is assumed to tile that of the producer.

    The results hold the copies, and the containing op, whose handle stays valid.
  }];
  let refuses = [
    "a handle that does not hold exactly one containing op.",
    "a producer with no use inside the containing op, nor a slice of it as a shared output.",
    "a producer that may allocate or write memory, or whose effects are unknown, as those of a call are unless its function has none.",
    "a producer that reads memory that may be written before a use.",
    "a copy that would be invalid where it is used, as in an affine subscript.",
    "a producer to which fusing the others has added more than 4096 uses."];
  let generates = TilingDialects;
  let arguments = (ins TransformHandleTypeInterface:$producer_op,
                       TransformHandleTypeInterface:$containing_op);
  let results = (outs TransformHandleTypeInterface:$fused_op,
                      TransformHandleTypeInterface:$new_containing_op);
  let assemblyFormat = [{
    $producer_op `into` $containing_op attr-dict `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: tensor<8xf32>, %b: tensor<8xf32>, %c: tensor<8xf32>) -> tensor<8xf32> {
      %p = linalg.exp ins(%a : tensor<8xf32>) outs(%b : tensor<8xf32>) -> tensor<8xf32>
      %r = linalg.negf ins(%p : tensor<8xf32>) outs(%c : tensor<8xf32>) -> tensor<8xf32>
      return %r : tensor<8xf32>
    }
  }];
  let exampleSteps = [{
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %neg = transform.structured.match ops{["linalg.negf"]} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.tile_using_forall %neg tile_sizes [4]
      : (!op) -> (!op, !op)
    %fused, %same = transform.graft.structured.fuse_into_containing_op %exp into %loop
      : (!op, !op) -> (!op, !op)
  }];
}
