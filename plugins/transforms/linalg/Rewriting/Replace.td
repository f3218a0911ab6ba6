include "graft/Op.td"
include "mlir/IR/RegionKindInterface.td"

def ReplaceOp : Graft_Op<"graft.structured.replace",
    [Graft_ConsumesTarget, IsolatedFromAbove,
     DeclareOpInterfaceMethods<TransformOpInterface>] # GraphRegionNoTerminator.traits> {
  let summary = "Replaces each target with a copy of the op in the region";
  let description = [{
    Neither op may have operands, or regions that are not isolated from above.
    The result holds the copies. The program stays valid; what it computes is up
    to the schedule. A target inside the region of a `replace` is skipped.
  }];
  let refuses = [
    "a target with operands or successors, or with a region that is not isolated from above.",
    "a target that has no parent, or that holds a schedule.",
    "a replacement that lacks a result in use, or gives it another type.",
    "a terminator for another op, or the reverse.",
    "a symbol that is in use.",
    "a replacement that is not valid in the target's place.",
  ];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$replacement);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    $target attr-dict-with-keyword regions `:`
    custom<SemiFunctionType>(type($target), type($replacement), "false")
  }];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @size() -> index {
      %size = arith.constant 4 : index
      return %size : index
    }
  }];
  let exampleSteps = [{
    %old = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    %new = transform.graft.structured.replace %old {
      %size = arith.constant 8 : index
    } : (!op) -> !op
  }];
}
