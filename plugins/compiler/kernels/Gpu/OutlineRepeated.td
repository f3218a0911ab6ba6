include "graft/Op.td"

def OutlineRepeatedOp : Graft_EachOp<"graft.kernel.outline_repeated", "::mlir::ModuleOp",
    [Graft_ModifiesTarget]> {
  let summary = "Replaces kernels that occur several times with calls of one function";
  let description = [{
    A kernel is a Linalg op on buffers at the top level of a function, with the
    neighbours that a strategy would take along, and with the views and the
    scalars that they use. Kernels without a reduction count as equal even if
    their slices start at different offsets.

    So the strategies for GPUs, and all later stages, work on each distinct
    kernel once. The function is marked `graft.launches`, and
    `graft-merge-kernels` inlines it when only its launches are left.
  }];
  let generates = ["arith", "func", "memref"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f(%a: memref<8xf32>, %b: memref<8xf32>, %c: memref<8xf32>) {
      linalg.exp ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
      linalg.exp ins(%b : memref<8xf32>) outs(%c : memref<8xf32>)
      return
    }
  }];
  let exampleSteps = [{
    transform.graft.kernel.outline_repeated %root : !op
  }];
}
