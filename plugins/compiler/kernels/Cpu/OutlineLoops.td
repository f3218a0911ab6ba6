include "graft/Op.td"

def OutlineLoopsOp : Graft_EachOp<"graft.kernel.outline_loops", "::mlir::ModuleOp",
    [Graft_ModifiesTarget]> {
  let summary = "Makes a CPU kernel of each loop nest of a function that has many";
  let description = [{
    It takes the loops and the Linalg ops at the top level of a function, if there
    are at least `min_loops`. Each becomes a call, and equal ones share a function,
    so LLVM optimizes each distinct nest once, and by itself.

    A loop stays if it has results, uses a view with a layout, or holds a call, an
    assertion, a global or a `memref.dealloc`.
  }];
  let generates = ["func"];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       DefaultValuedAttr<I64Attr, "8">:$min_loops);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f(%a: memref<8xf32>, %one: f32) {
      affine.for %i = 0 to 8 {
        affine.store %one, %a[%i] : memref<8xf32>
      }
      return
    }
  }];
  let exampleSteps = [{
    transform.graft.kernel.outline_loops %root {min_loops = 1} : !op
  }];
}
