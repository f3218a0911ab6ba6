include "graft/Op.td"

def MapNestedForallToThreadsOp : Graft_EachOp<"graft.gpu.map_nested_forall_to_threads",
    "::mlir::gpu::LaunchOp", [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Runs the iterations of the foralls in a launch on the threads of a block";
  let description = [{
    Distributes each forall that is mapped to threads, lanes, warps or warpgroups,
    and leaves other foralls alone. The block is `block_dims`, or else the smallest
    that the foralls need. Threads beyond the trip counts stay idle, and a forall of
    no iterations is erased. All the threads of a warp or warpgroup run its
    iteration together. The result is the launch.

    A barrier follows each forall. With `sync_after_distribute = false` it does so
    only where a later access may touch the same buffer before the next barrier,
    and one of the two writes.

    Where a block of one thread grows, a write outside the foralls is given to the
    first thread, and barriers keep accesses outside the foralls in order. Lanes
    outside a warp's forall are those of the first warp, unless it is harmless for
    every warp to repeat the body. `graft.unchecked` adds none of these guards, nor
    a barrier that was not asked for.
  }];
  let refuses = [
    "a forall with tensor results, a dynamic trip count, or more than 2^31 - 1 iterations.",
    "a mapping that mixes kinds of id or repeats one.",
    "a mask with a mapping that is not linear or is to lanes, with too few bits, or with more than 64 workers.",
    "a block that has not three positive sizes, or exceeds [1024, 1024, 64] or 1024 threads.",
    "a `warp_size` that is not from 1 to 1024.",
    "too few threads or lanes for a forall, or a block whose x is not whole warps for a warp mapping that is not linear.",
    "a nest of distributed foralls, but for lanes in a warp or warpgroup.",
    "a forall or a barrier that only some threads would reach.",
    "a change to a size of the block whose value or id the kernel reads.",
    "a write outside the foralls that cannot be given to one thread.",
    "a buffer outside workgroup memory, allocated in the kernel, that carries values out of a forall, or between its threads from one run to the next.",
    "a buffer in workgroup memory that each iteration of a forall allocates and reads."
  ];
  let generates = ["affine", "arith", "gpu", "math", "scf"];
  let paramNames = ["block_dims", "warp_size"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            OptionalAttr<DenseI64ArrayAttr>:$block_dims,
                            DefaultValuedAttr<BoolAttr, "true">:$sync_after_distribute,
                            DefaultValuedAttr<I64Attr, "32">:$warp_size), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$result);
  let assemblyFormat = [{
    $target (`block_dims` `=` $block_dims^)?
    (`sync_after_distribute` `=` $sync_after_distribute^)?
    (`warp_size` `=` $warp_size^)? `` custom<NamedParams>($params, $param_names)
    attr-dict `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @clear(%a: memref<8x32xf32>, %zero: f32) {
      scf.forall (%i) in (8) {
        scf.forall (%j) in (32) {
          memref.store %zero, %a[%i, %j] : memref<8x32xf32>
        } {mapping = [#gpu.thread<x>]}
      } {mapping = [#gpu.block<x>]}
      return
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %grid = transform.graft.gpu.map_forall_to_blocks %f generate_gpu_launch : (!op) -> !op
    %launch = transform.graft.gpu.map_nested_forall_to_threads %grid : (!op) -> !op
  }];
}
