include "graft/Op.td"
include "Tiling/Common.td.inc"

def FuseConsumerOp : Graft_Op<"graft.structured.fuse_consumer",
    [DeclareOpInterfaceMethods<TransformOpInterface>, Graft_ConsumesTarget]> {
  let summary = "Computes a consumer tile by tile, inside the loop that produces its operand";
  let description = [{
    Upstream has no such op. `loop` holds `scf.forall` ops, or the outermost loops
    of `scf.for` nests, that write a result one tile at a time, as the tiling ops
    leave them. Each consumer, a Linalg op on tensors, moves into the last of these
    whose result it uses. It runs on each tile as soon as that is computed, and its
    results become results of the loop. What computes its other operands moves in
    front of the loop. List a chain of consumers in order to fuse them all.

    If a nest of `scf.for` writes a tile several times, as it does with a tiled
    reduction, the consumer runs each time and the last run counts. Where extents
    are known only at run time, a loop that tiles one such extent is assumed to tile
    that of its result.

    The results hold the tiled consumers and their loops. The handle `loop` stays
    valid.
  }];
  let refuses = [
    "a consumer that is not a Linalg op on tensors, has no iterations, or has a body with a memory effect.",
    "a consumer that uses no result of a given loop in its own block.",
    "a result that is not written by one insertion of a slice, or whose tiles may not cover it.",
    "an index of that operand that is not a loop of its own, and several such operands whose tiles differ.",
    "another operand that is computed from the loop's results, or with a memory effect after the loop.",
    "a body that may trap on a tile that is not yet final.",
    "a body or an operand that may trap, and would overtake a call or an assertion."]
    # SlicingRefusals # ConcurrencyRefusals # OrderRefusals;
  let generates = TilingDialects;
  let arguments = (ins TransformHandleTypeInterface:$consumer, TransformHandleTypeInterface:$loop);
  let results = (outs TransformHandleTypeInterface:$fused, TransformHandleTypeInterface:$new_loop);
  let assemblyFormat = "$consumer `into` $loop attr-dict `:` functional-type(operands, results)";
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
    %tile, %loop = transform.graft.structured.tile_using_forall %exp tile_sizes [4]
      : (!op) -> (!op, !op)
    %fused, %wider = transform.graft.structured.fuse_consumer %neg into %loop
      : (!op, !op) -> (!op, !op)
  }];
}
