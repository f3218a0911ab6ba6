include "graft/Op.td"

def CreateAsyncGroupsOp : Graft_EachOp<"graft.nvgpu.create_async_groups",
    "::mlir::Operation *", [Graft_ConsumesTarget]> {
  let summary = "Makes copies from global to workgroup memory asynchronous";
  let description = [{
    Within the target, a vector of 4, 8 or 16 contiguous bytes that is read from
    global memory and stored to workgroup memory becomes an
    `nvgpu.device_async_copy`. Consecutive copies to different places form a group,
    which is awaited at once. With `bypass_l1`, those of 16 bytes skip the L1 cache.
    The result holds the target.

    A copy stays as it is if its source may change between the read and the store,
    if it is masked other than by a `vector.create_mask` with a padding of `+0.0`, or
    if an address is plainly no multiple of its size. Other addresses are assumed to
    be such multiples.
  }];
  let generates = ["arith", "nvgpu"];
  let arguments = (ins TransformHandleTypeInterface:$target, UnitAttr:$bypass_l1);
  let results = (outs TransformHandleTypeInterface:$result);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%a: memref<64xf32>, %tile: memref<64xf32, 3>, %i: index) {
      %v = vector.load %a[%i] : memref<64xf32>, vector<4xf32>
      vector.store %v, %tile[%i] : memref<64xf32, 3>, vector<4xf32>
      return
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %same = transform.graft.nvgpu.create_async_groups %f {bypass_l1} : (!op) -> !op
  }];
}
