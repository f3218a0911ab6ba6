include "graft/Op.td"

def AssignMappingOp : Graft_EachOp<"graft.gpu.assign_mapping", "::mlir::scf::ForallOp",
    [Graft_ModifiesTarget]> {
  let summary = "Marks a forall of any rank for blocks or for threads";
  let description = [{
    Sets the forall's `mapping` to `level`, which is "blocks" or "threads". The
    innermost loop takes x, the next y and the next z. Where there are more
    loops, or y or z cannot count that far, all of them take linear ids.
  }];
  let refuses = ["a forall of more than ten loops."];
  let generates = ["gpu"];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       StringBasedAttr<CPred<[{
                         ::llvm::isa<::mlir::StringAttr>($_self) &&
                         ::llvm::is_contained({"blocks", "threads"},
                             ::llvm::cast<::mlir::StringAttr>($_self).getValue())
                       }]>, "'blocks' or 'threads'">:$level);
  let assemblyFormat = "$target `to` $level attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f(%out: memref<4x8xindex>) {
      scf.forall (%i, %j) in (4, 8) {
        memref.store %i, %out[%i, %j] : memref<4x8xindex>
      }
      return
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    transform.graft.gpu.assign_mapping %loop to "blocks" : !op
  }];
}
