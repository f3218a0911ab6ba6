include "graft/Op.td"

def SpecializeOp : Graft_EachOp<"graft.structured.specialize", "::mlir::linalg::LinalgOp",
    [Graft_ConsumesTarget]> {
  let summary = "Turns a `linalg.generic` into the named op that computes the same";
  let description = [{
    It finds the copies, fills, broadcasts, transposes, elementwise ops, matmuls,
    convolutions and poolings that MLIR does, and then compares their maps and
    bodies with the generic's. A matmul keeps its transposes and unsigned casts. The
    result is the named op. A target that is one already stays as it is.
  }];
  let refuses = ["a generic with no named form, or one that only resembles a named op."];
  let generates = ["arith", "complex", "linalg", "math"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = [{
    $target attr-dict `:`
    custom<SemiFunctionType>(type($target), type($transformed), "false")
  }];
  let examplePayload = [{
    func.func @f(%a: memref<4x8xf32>, %b: memref<8x4xf32>) {
      linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
          affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>]}
          ins(%a : memref<4x8xf32>) outs(%b : memref<8x4xf32>) {
      ^bb0(%x: f32, %y: f32):
        linalg.yield %x : f32
      }
      return
    }
  }];
  let exampleSteps = [{
    %generic = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %named = transform.graft.structured.specialize %generic : (!op) -> !op
  }];
}
