include "graft/Op.td"

def MapForallToBlocksOp : Graft_EachOp<"graft.gpu.map_forall_to_blocks",
    "::mlir::Operation *", [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Runs the iterations of an scf.forall on the blocks of a launch";
  let description = [{
    The target is a `gpu.launch` that holds one outermost forall with a
    `#gpu.block` mapping. With `generate_gpu_launch` it is such a forall, or any op
    that holds some, and each of them gets a launch of its own, with one thread a
    block. The result holds the launches.

    The grid is `grid_dims`, or else the smallest that the forall needs. Blocks
    beyond the trip counts stay idle. A forall of no iterations is erased, and no
    launch is made for it.
  }];
  let refuses = [
    "a target that is no launch, without `generate_gpu_launch`.",
    "a target with no forall mapped to blocks, or a launch with several.",
    "a launch that would lie in a kernel, or hold another launch.",
    "a forall with tensor results, a dynamic trip count, or more than 2^31 - 1 iterations.",
    "a mapping that mixes kinds of id or repeats one, here or in a nested forall.",
    "a mask with a mapping that is not linear, with too few bits, or with more than 64 blocks.",
    "a grid that has not three positive sizes, is too small, or exceeds [2^31 - 1, 65535, 65535] or 2^31 - 1 blocks.",
    "in an existing launch, code that another grid would change: a read of a block id or of the grid's size, or an access that would race with another block's."
  ];
  let generates = ["affine", "arith", "gpu", "math", "scf"];
  let paramNames = ["grid_dims"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            OptionalAttr<DenseI64ArrayAttr>:$grid_dims,
                            UnitAttr:$generate_gpu_launch), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$result);
  let assemblyFormat = [{
    $target (`generate_gpu_launch` $generate_gpu_launch^)?
    (`grid_dims` `=` $grid_dims^)? `` custom<NamedParams>($params, $param_names)
    attr-dict `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @clear(%a: memref<8x4xf32>, %zero: f32) {
      scf.forall (%i, %j) in (8, 4) {
        memref.store %zero, %a[%i, %j] : memref<8x4xf32>
      } {mapping = [#gpu.block<y>, #gpu.block<x>]}
      return
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %launch = transform.graft.gpu.map_forall_to_blocks %f generate_gpu_launch : (!op) -> !op
  }];
}
