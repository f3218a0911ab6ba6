include "graft/Op.td"
include "mlir/Dialect/SCF/IR/DeviceMappingInterface.td"
include "Tiling/Common.td.inc"

class TileReductionOp<string mnemonic, list<string> moreRefusals>
    : Graft_EachOp<mnemonic, "::mlir::linalg::LinalgOp",
                   [Graft_ConsumesTarget, Graft_TakesParams]> {
  let refuses = [
    "an op on buffers.",
    "a number that is negative, or is for a parallel loop; more of them than the op has loops.",
    "`reduction_dims` that name anything but distinct reduction loops.",
    "an init that is indexed by a tiled loop, or by anything but distinct loops.",
    "a body that does not end in one associative and commutative op on each init, or in a subtraction from it; one that has side effects.",
    "a combiner on complex numbers, or one on `index` whose neutral element depends on the width.",
    "a number of results that does not suit the number of inits."] # SlicingRefusals # moreRefusals;
  let generates = TilingDialects;
  let examplePayload = [{
    func.func @f(%a: tensor<64xf32>, %b: tensor<64xf32>, %c: tensor<f32>) -> tensor<f32> {
      %r = linalg.dot ins(%a, %b : tensor<64xf32>, tensor<64xf32>)
                      outs(%c : tensor<f32>) -> tensor<f32>
      return %r : tensor<f32>
    }
  }];
}

defvar ReductionResults = [{
    The four results hold the fills, the op on one tile, the merges and the
    outermost loop. For an op with several inits the fills, or both the fills and
    the merges, may have one result each. If no loop is tiled, or every tile would
    be empty, the op stays as it is, and stands for the tile.
  }];

def TileReductionUsingForOp : TileReductionOp<"graft.structured.tile_reduction_using_for", []> {
  let summary = "Tiles a reduction so that each tile is a parallel op";
  let description = !strconcat([{
    A tensor of partial results, with one element for each position in a tile, is
    filled with the neutral element. An `scf.for` nest combines each tile into it
    element by element, and a `linalg.reduce` then merges it into the init.
    `reduction_dims` names the tiled loops that get partial results; by default
    all do.
}], ReductionResults);
  let paramNames = ["reduction_dims", "tile_sizes"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      DefaultValuedOptionalAttr<I64ArrayAttr, "{}">:$reduction_dims,
      DefaultValuedOptionalAttr<I64ArrayAttr, "{}">:$tile_sizes), Graft_Params);
  let results = (outs Variadic<TransformHandleTypeInterface>:$fill_op,
                      TransformHandleTypeInterface:$split_op,
                      TransformHandleTypeInterface:$combining_op,
                      TransformHandleTypeInterface:$for_op);
  let assemblyFormat = [{
    $target (`reduction_dims` `=` $reduction_dims^)? `by` (`tile_sizes` `=` $tile_sizes^)?
    `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let exampleSteps = [{
    %dot = transform.structured.match ops{["linalg.dot"]} in %root : (!op) -> !op
    %fill, %tile, %merge, %loop = transform.graft.structured.tile_reduction_using_for %dot
      by tile_sizes = [8] : (!op) -> (!op, !op, !op, !op)
  }];
}

def TileReductionUsingForallOp : TileReductionOp<"graft.structured.tile_reduction_using_forall",
    MappingRefusals # ["a tiled loop that `reduction_dims` leaves out."]> {
  let summary = "Shares a reduction among the threads of an `scf.forall`";
  let description = !strconcat([{
    A tensor of partial results, with one element for each thread, is filled with
    the neutral element. Each thread reduces its tile into its own element, and a
    `linalg.reduce` then merges them into the init. `num_threads` gives the number
    of tiles along each loop, and `tile_sizes` their size; if both are given, the
    first counts.
}], ReductionResults);
  let paramNames = ["reduction_dims", "num_threads", "tile_sizes"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      DefaultValuedOptionalAttr<I64ArrayAttr, "{}">:$reduction_dims,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$num_threads,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$tile_sizes,
      OptionalAttr<DeviceMappingArrayAttr>:$mapping), Graft_Params);
  let results = (outs Variadic<TransformHandleTypeInterface>:$fill_op,
                      TransformHandleTypeInterface:$split_op,
                      TransformHandleTypeInterface:$combining_op,
                      TransformHandleTypeInterface:$forall_op);
  let assemblyFormat = [{
    $target (`reduction_dims` `=` $reduction_dims^)? `by`
    (`num_threads` `=` $num_threads^)? (`tile_sizes` `=` $tile_sizes^)?
    (`mapping` `=` $mapping^)? `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let exampleSteps = [{
    %dot = transform.structured.match ops{["linalg.dot"]} in %root : (!op) -> !op
    %fill, %tile, %merge, %loop = transform.graft.structured.tile_reduction_using_forall %dot
      by num_threads = [4] : (!op) -> (!op, !op, !op, !op)
  }];
}
