include "graft/Op.td"

def AllocaToGlobalOp : Graft_EachOp<"graft.memref.alloca_to_global",
    "::mlir::memref::AllocaOp", [Graft_ConsumesTarget]> {
  let summary = "Replaces a stack buffer with a global";
  let description = [{
    Adds a private `memref.global`, of the same type and alignment, to the nearest
    symbol table, and replaces the `memref.alloca` with a `memref.get_global`. The
    results hold the `memref.get_global` ops and the globals.

    A global in workgroup memory (`#gpu.address_space<workgroup>`, or 3) is assumed
    to exist once for each block, so it may come out of a launch or of a forall
    mapped to blocks. Callers outside the symbol table are assumed to take turns.
  }];
  let refuses = [
    "a buffer with a dynamic size or layout.",
    "a buffer that lies in no symbol table.",
    "a buffer that is read, and of which several may be alive at once: in a parallel loop or a kernel, in a function that is called from one or from itself, also through its address, or in a loop that passes it on."
  ];
  let generates = ["memref"];
  let arguments = (ins Transform_ConcreteOpType<"memref.alloca">:$alloca);
  let results = (outs TransformHandleTypeInterface:$getGlobal,
                      TransformHandleTypeInterface:$global);
  let assemblyFormat = "$alloca attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%x: f32) -> f32 {
      %a = memref.alloca() {alignment = 16} : memref<f32>
      memref.store %x, %a[] : memref<f32>
      %y = memref.load %a[] : memref<f32>
      return %y : f32
    }
  }];
  let exampleSteps = [{
    %a = transform.structured.match ops{["memref.alloca"]} in %root
      : (!op) -> !transform.op<"memref.alloca">
    %get, %global = transform.graft.memref.alloca_to_global %a
      : (!transform.op<"memref.alloca">) -> (!op, !op)
  }];
}
