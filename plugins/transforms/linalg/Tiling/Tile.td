include "graft/Op.td"
include "mlir/Dialect/SCF/IR/DeviceMappingInterface.td"
include "Tiling/Common.td.inc"

def TileUsingForOp : Graft_EachOp<"graft.structured.tile_using_for", "::mlir::TilingInterface",
    [Graft_ConsumesTarget, Graft_TakesParams, AttrSizedOperandSegments]> {
  let summary = "Tiles an op with a nest of `scf.for` loops";
  let description = [{
    Each size that is not 0 makes a loop over the tiles of that loop of the op.
    A size is a number, a param, or a handle to an op that computes an index,
    which is assumed to be positive. A number in brackets of its own, as in
    `[[4], 8]`, is multiplied by `vector.vscale`. `interchange` lists the op's
    first loops in the order of the nest.

    The first result holds the op on one tile. Then comes one result for each
    size that is not a literal 0, from the outermost loop inwards; if a param
    turns out to be 0, the last ones get nothing. An op for which no loop is
    made, or that has an untiled loop of extent 0, stays as it is.

    `params(tile_sizes = %list)` takes all the sizes from one param. There is
    then one result for the loops, which holds them all, outermost first.
  }];
  let refuses = TilingRefusals # OrderRefusals # InterchangeRefusals;
  let generates = TilingDialects # ["vector"];
  let paramNames = ["tile_sizes", "interchange"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      Variadic<TransformAnyParamTypeOrAnyHandle>:$dynamic_sizes,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$static_sizes,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$interchange,
      DefaultValuedOptionalAttr<DenseBoolArrayAttr, "{}">:$scalable_sizes), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$tiled_linalg_op,
                      Variadic<TransformHandleTypeInterface>:$loops);
  let assemblyFormat = [{
    $target
    (`tile_sizes` custom<DynamicIndexList>($dynamic_sizes, $static_sizes, $scalable_sizes)^)?
    (`interchange` `=` $interchange^)? `` custom<NamedParams>($params, $param_names)
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @f(%a: tensor<8x6xf32>, %b: tensor<8x6xf32>) -> tensor<8x6xf32> {
      %r = linalg.exp ins(%a : tensor<8x6xf32>) outs(%b : tensor<8x6xf32>) -> tensor<8x6xf32>
      return %r : tensor<8x6xf32>
    }
  }];
  let exampleSteps = [{
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %rows = transform.graft.structured.tile_using_for %exp tile_sizes [4, 0]
      : (!op) -> (!op, !op)
  }];
}

def TileUsingForallOp : Graft_EachOp<"graft.structured.tile_using_forall",
    "::mlir::TilingInterface", [Graft_ConsumesTarget, AttrSizedOperandSegments]> {
  let summary = "Tiles an op with one `scf.forall`";
  let description = [{
    `num_threads` gives the number of tiles along each loop of the op, and
    `tile_sizes` their size; if both are given, the first counts. A loop with a 0
    stays whole. An entry is a number, a param, or a handle to an op that
    computes an index, which is assumed to be positive. `*(%list)` takes all the
    entries from one param or handle. The forall counts from 0 in steps of 1, and
    carries `mapping`.

    The results hold the op on one tile, and the forall. If no loop is tiled, or
    every tile would be empty, the op stays as it is and there is no forall.
  }];
  let refuses = TilingRefusals # MappingRefusals # ConcurrencyRefusals;
  let generates = TilingDialects;
  let arguments = (ins TransformHandleTypeInterface:$target,
      Variadic<TransformAnyParamTypeOrAnyHandle>:$num_threads,
      Variadic<TransformAnyParamTypeOrAnyHandle>:$tile_sizes,
      Optional<TransformAnyParamTypeOrAnyHandle>:$packed_num_threads,
      Optional<TransformAnyParamTypeOrAnyHandle>:$packed_tile_sizes,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$static_num_threads,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$static_tile_sizes,
      OptionalAttr<DeviceMappingArrayAttr>:$mapping);
  let results = (outs TransformHandleTypeInterface:$tiled_op,
                      TransformHandleTypeInterface:$forall_op);
  let assemblyFormat = [{
    $target oilist(
      `num_threads` custom<PackedOrDynamicIndexList>(
          $packed_num_threads, $num_threads, $static_num_threads)
      | `tile_sizes` custom<PackedOrDynamicIndexList>(
          $packed_tile_sizes, $tile_sizes, $static_tile_sizes))
    (`(` `mapping` `=` $mapping^ `)`)? attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @f(%a: tensor<8x6xf32>, %b: tensor<8x6xf32>) -> tensor<8x6xf32> {
      %r = linalg.exp ins(%a : tensor<8x6xf32>) outs(%b : tensor<8x6xf32>) -> tensor<8x6xf32>
      return %r : tensor<8x6xf32>
    }
  }];
  let exampleSteps = [{
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %grid = transform.graft.structured.tile_using_forall %exp tile_sizes [4, 3]
      (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
  }];
}

def ScalarizeOp : Graft_EachOp<"graft.structured.scalarize", "::mlir::linalg::LinalgOp",
    [Graft_ConsumesTarget]> {
  let summary = "Tiles each loop of dynamic extent by 1";
  let description = [{
    The result holds the op on one tile, whose loops all have static extents. An
    op with no dynamic loop, or with a loop of extent 0, stays as it is.
  }];
  let refuses = SlicingRefusals # OrderRefusals;
  let generates = TilingDialects;
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$result);
  let assemblyFormat = [{
    $target attr-dict `:` custom<SemiFunctionType>(type($target), type($result), "false")
  }];
  let examplePayload = [{
    func.func @f(%a: memref<?x4xf32>, %b: memref<?x4xf32>) {
      linalg.copy ins(%a : memref<?x4xf32>) outs(%b : memref<?x4xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %row = transform.graft.structured.scalarize %copy : (!op) -> !op
  }];
}
