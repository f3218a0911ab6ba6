include "graft/Op.td"

class ConvertParallelOp<string mnemonic, string payload>
    : Graft_EachOp<mnemonic, payload, [Graft_ConsumesTarget]> {
  let generates = ["arith", "scf"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs Variadic<TransformHandleTypeInterface>:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
}

defvar forallPayload = [{
    func.func @f(%a: memref<4x8xf32>, %x: f32) {
      scf.forall (%i, %j) in (4, 8) {
        memref.store %x, %a[%i, %j] : memref<4x8xf32>
      }
      return
    }
  }];

def ForallToForOp : ConvertParallelOp<"graft.loop.forall_to_for", "::mlir::scf::ForallOp"> {
  let summary = "Turns a forall into a nest of sequential loops";
  let description = [{
    Makes one `scf.for`, and one result, for each counter, outermost first. A forall
    with no counter is replaced by its body.
  }];
  let refuses = [
    "shared outputs, or a step that is not positive.",
    "another number of results than of counters.",
    "a forall mapped to GPU threads that wait for each other, as at a barrier."
  ];
  let examplePayload = forallPayload;
  let exampleSteps = [{
    %forall = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    %rows, %columns = transform.graft.loop.forall_to_for %forall : (!op) -> (!op, !op)
  }];
}

def ForallToParallelOp
    : ConvertParallelOp<"graft.loop.forall_to_parallel", "::mlir::scf::ForallOp"> {
  let summary = "Turns a forall into an `scf.parallel`";
  let description = [{
    The new loop, which is the one result, has the same counters and mapping. For a
    forall with no counter it has one, which takes a single value.
  }];
  let refuses = [
    "shared outputs, or a step that is not positive.",
    "another number of results than one."
  ];
  let examplePayload = forallPayload;
  let exampleSteps = [{
    %forall = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    %parallel = transform.graft.loop.forall_to_parallel %forall : (!op) -> !op
  }];
}

def ParallelForToNestedForsOp
    : ConvertParallelOp<"graft.loop.parallel_for_to_nested_fors", "::mlir::scf::ParallelOp"> {
  let summary = "Turns an `scf.parallel` into a nest of sequential loops";
  let description = [{
    Makes one `scf.for` for each counter. The one result is the outermost.
  }];
  let refuses = [
    "a loop with reductions.",
    "another number of results than one.",
    "a loop mapped to GPU threads that wait for each other, as at a barrier."
  ];
  let examplePayload = [{
    func.func @f(%from: index, %to: index, %by: index) {
      scf.parallel (%i) = (%from) to (%to) step (%by) {
        vector.print %i : index
      }
      return
    }
  }];
  let exampleSteps = [{
    %parallel = transform.structured.match ops{["scf.parallel"]} in %root : (!op) -> !op
    %loop = transform.graft.loop.parallel_for_to_nested_fors %parallel : (!op) -> !op
  }];
}
