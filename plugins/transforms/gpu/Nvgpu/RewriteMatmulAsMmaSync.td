include "graft/Op.td"

def RewriteMatmulAsMmaSyncOp : Graft_EachOp<"graft.nvgpu.rewrite_matmul_as_mma_sync",
    "::mlir::linalg::MatmulOp", [Graft_ConsumesTarget]> {
  let summary = "Has a warp compute a small matmul with one tensor-core instruction";
  let description = [{
    Replaces a `linalg.matmul` on buffers by an `nvgpu.mma.sync`, with the loads and
    stores of each lane's elements. M, N and K are 16, 8 and 16 on `f16`, or 16, 8
    and 4 on `f32`, whose factors the instruction cuts to TF32.

    The step declares that the matmul is the work of a warp, and not of each thread.
    A function that is no kernel is assumed to be called by whole warps, in blocks
    that are 32 threads wide.
  }];
  let refuses = [
    "tensors, other sizes or element types, and other indexing maps.",
    "a result that may overlap a factor.",
    "a block whose size is no multiple of 32.",
    "an op that only some lanes of a warp reach, or whose buffers differ among them."
  ];
  let generates = ["affine", "arith", "gpu", "memref", "nvgpu", "vector"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%a: memref<16x4xf32>, %b: memref<4x8xf32>, %c: memref<16x8xf32>) {
      linalg.matmul ins(%a, %b : memref<16x4xf32>, memref<4x8xf32>) outs(%c : memref<16x8xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.graft.nvgpu.rewrite_matmul_as_mma_sync %matmul : (!op) -> ()
  }];
}
