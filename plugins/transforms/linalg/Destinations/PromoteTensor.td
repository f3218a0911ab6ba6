include "graft/Op.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def PromoteTensorOp : Graft_Op<"graft.structured.promote_tensor",
    [DeclareOpInterfaceMethods<TransformOpInterface>, Graft_ModifiesTarget,
     SameOperandsAndResultType]> {
  let summary = "Makes a tensor live in a buffer of its own, in a given memory space";
  let description = [{
    The users of each value get a `bufferization.alloc_tensor` in its place, which
    is made where the value is defined. The value is copied into that, unless only
    Linalg ops use it, and each ignores it or provably overwrites all of it. The
    shared output of an `scf.forall` stays the destination of its insertions.

    The result holds the new values.
  }];
  let refuses = [
    "a value that is not a ranked tensor, or is defined inside a `vector.mask`.",
    "a memory space that a memref cannot have."];
  let generates = ["arith", "bufferization", "tensor"];
  let arguments = (ins TransformValueHandleTypeInterface:$tensor,
                       OptionalAttr<AnyAttr>:$memory_space);
  let results = (outs TransformValueHandleTypeInterface:$promoted);
  let assemblyFormat = "(`to` $memory_space^)? $tensor attr-dict `:` type($tensor)";
  let examplePayload = [{
    func.func @f(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
      %r = linalg.exp ins(%a : tensor<4xf32>) outs(%b : tensor<4xf32>) -> tensor<4xf32>
      return %r : tensor<4xf32>
    }
  }];
  let exampleSteps = [{
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %input = transform.get_operand %exp[0] : (!op) -> !transform.any_value
    %local = transform.graft.structured.promote_tensor to 3 %input : !transform.any_value
  }];
}
