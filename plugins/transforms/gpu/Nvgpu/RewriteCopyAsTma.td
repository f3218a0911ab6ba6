include "graft/Op.td"

def RewriteCopyAsTmaOp : Graft_Op<"graft.nvgpu.rewrite_copy_as_tma",
    [DeclareOpInterfaceMethods<TransformOpInterface>, Graft_ConsumesTarget]> {
  let summary = "Has Hopper's tensor memory accelerator load a workgroup buffer";
  let description = [{
    Replaces each `linalg.copy` in a `gpu.launch` by an `nvgpu.tma.async.load`, which
    the first thread starts and all threads await. Its descriptor is made before the
    launch. Copies that follow one another share a barrier.

    The destination is assumed to be aligned to 128 bytes, and the source to 16.
  }];
  let refuses = [
    "anything but a `linalg.copy` in a `gpu.launch`, from global to workgroup memory, with no layouts and no conversion.",
    "a shape that does not have 1 to 5 static extents of 1 to 256, or whose rows are no multiple of 16 bytes; elements that the accelerator does not know.",
    "a source that is defined in the launch, or that the launch may write.",
    "a copy that only some threads reach, or whose destination differs among them."
  ];
  let generates = ["affine", "arith", "gpu", "llvm", "memref", "nvgpu", "scf"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    memref.global "private" @tile : memref<8x32xf32, 3> {alignment = 128}
    func.func @f(%a: memref<8x32xf32>) {
      %c1 = arith.constant 1 : index
      %c32 = arith.constant 32 : index
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
        %tile = memref.get_global @tile : memref<8x32xf32, 3>
        linalg.copy ins(%a : memref<8x32xf32>) outs(%tile : memref<8x32xf32, 3>)
        gpu.terminator
      }
      return
    }
  }];
  let exampleSteps = [{
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    transform.graft.nvgpu.rewrite_copy_as_tma %copy : (!op) -> ()
  }];
}
