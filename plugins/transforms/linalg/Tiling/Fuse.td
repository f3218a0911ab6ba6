include "graft/Op.td"
include "Tiling/Common.td.inc"

def FuseOp : Graft_EachOp<"graft.structured.fuse", "::mlir::TilingInterface",
    [Graft_ConsumesTarget, AttrSizedOperandSegments]> {
  let summary = "Tiles an op, and computes its producers tile by tile";
  let description = [{
    Tiles as `tile_using_for` does, or with `use_forall` into one `scf.forall`.
    Then each slice of a producer's result gives way to a tile of that producer,
    and so on for the slices that these take. `apply_cleanup` simplifies the new
    slices after each step, which lets fusion pass through reshapes.

    A producer stays outside the loops if it has side effects, if it cannot be
    tiled for the slice, or if it makes an init that the loops visit more than
    once or only in part, as the fill before a tiled reduction does. No producer
    is tiled more than 64 times for one target.

    The results hold the target on one tile, and the loops.
  }];
  let refuses = TilingRefusals # OrderRefusals # InterchangeRefusals # ConcurrencyRefusals;
  let generates = TilingDialects;
  let arguments = (ins TransformHandleTypeInterface:$target,
      Variadic<TransformAnyParamTypeOrAnyHandle>:$tile_sizes,
      Variadic<TransformAnyParamTypeOrAnyHandle>:$tile_interchange,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$static_tile_sizes,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$static_tile_interchange,
      UnitAttr:$apply_cleanup,
      UnitAttr:$use_forall);
  let results = (outs TransformHandleTypeInterface:$transformed,
                      Variadic<TransformHandleTypeInterface>:$loops);
  let assemblyFormat = [{
    $target oilist(
      `tile_sizes` custom<DynamicIndexList>($tile_sizes, $static_tile_sizes)
      | `interchange` custom<DynamicIndexList>($tile_interchange, $static_tile_interchange))
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @f(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
      %p = linalg.exp ins(%a : tensor<8xf32>) outs(%b : tensor<8xf32>) -> tensor<8xf32>
      %r = linalg.negf ins(%p : tensor<8xf32>) outs(%b : tensor<8xf32>) -> tensor<8xf32>
      return %r : tensor<8xf32>
    }
  }];
  let exampleSteps = [{
    %neg = transform.structured.match ops{["linalg.negf"]} in %root : (!op) -> !op
    %tile, %loop = transform.graft.structured.fuse %neg tile_sizes [4] : (!op) -> (!op, !op)
  }];
}
