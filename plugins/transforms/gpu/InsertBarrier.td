include "graft/Op.td"

def InsertBarrierOp : Graft_EachOp<"graft.gpu.insert_barrier", "::mlir::Operation *",
    [Graft_ModifiesTarget]> {
  let summary = "Makes the threads of a block wait for each other, before or after an op";
  let description = [{
    Puts a `gpu.barrier` just `before` or `after` each target. The result holds the
    barriers. Upstream has no such op.

    The target lies in a `gpu.launch`, a `gpu.func`, or a forall that is mapped to
    blocks. A barrier in a forall that is mapped to threads is checked when that
    forall is distributed.
  }];
  let refuses = [
    "a target outside any kernel.",
    "a place where no op can go: after a terminator, or in a region that is not control flow, such as a Linalg body or a mask.",
    "a place that only some threads reach."
  ];
  let generates = ["gpu"];
  let arguments = (ins TransformHandleTypeInterface:$target, UnitAttr:$before);
  let results = (outs TransformHandleTypeInterface:$barrier);
  let hasCheck = 1;
  let assemblyFormat = [{
    (`before` $before^):(`after`)? $target attr-dict `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: memref<8xf32>, %x: f32) {
      scf.forall (%i) in (8) {
        memref.store %x, %a[%i] : memref<8xf32>
      } {mapping = [#gpu.block<x>]}
      return
    }
  }];
  let exampleSteps = [{
    %store = transform.structured.match ops{["memref.store"]} in %root : (!op) -> !op
    %barrier = transform.graft.gpu.insert_barrier after %store : (!op) -> !op
  }];
}
