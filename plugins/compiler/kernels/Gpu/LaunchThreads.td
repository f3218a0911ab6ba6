include "graft/Op.td"

def LaunchThreadsOp : Graft_EachOp<"graft.kernel.launch_threads", "::mlir::linalg::LinalgOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Makes a GPU kernel of any op on buffers, with a thread for each parallel point";
  let description = [{
    A thread runs the target's other loops in order. Neighbouring threads write
    neighbouring elements. A block has up to `threads` threads. If that would
    take more than `max_blocks` blocks, each thread takes several points. That
    number defaults to the [hardware fact](../hardware.md) of its name.

    An op with no other loops gives a thread consecutive points, so that it
    accesses up to `vector_bytes` at once; 4 or less means one element. Arguments
    and allocations must be aligned to 16 bytes. If such an op transposes an
    input, tiles of it go through up to `shared_bytes` of shared memory.

    A reduction takes along the elementwise ops just before it that set its
    inits, and the one just after it that reads them. Those are erased too.
  }];
  let refuses = ["an op on tensors, or within a kernel.",
                 "`threads` that is not from 1 to 1024."];
  let generates = ["affine", "arith", "gpu", "memref", "scf", "vector"];
  let paramNames = ["threads", "max_blocks", "vector_bytes", "shared_bytes"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            DefaultValuedAttr<I64Attr, "256">:$threads,
                            OptionalAttr<I64Attr>:$max_blocks,
                            DefaultValuedAttr<I64Attr, "16">:$vector_bytes,
                            DefaultValuedAttr<I64Attr, "16384">:$shared_bytes),
                       Graft_Params);
  let results = (outs TransformHandleTypeInterface:$launch);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: memref<100x3xf32>, %b: memref<100x3xf32>) {
      linalg.exp ins(%a : memref<100x3xf32>) outs(%b : memref<100x3xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %launch = transform.graft.kernel.launch_threads %op {threads = 128} : (!op) -> !op
  }];
}
