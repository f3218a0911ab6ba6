include "graft/Op.td"

def EliminateLinalgOpAnchoredEmptyTensorsOp
    : Graft_EachOp<"graft.structured.eliminate_empty_tensors", "::mlir::Operation *",
                   [Graft_ModifiesTarget]> {
  let summary = "Computes the input of an elementwise op in that op's init";
  let description = [{
    Looks in the target for a `linalg.generic` of parallel loops that overwrites an
    init without reading it, and reads an input of the same type through the same
    permutation. If that input is computed in place, by destination-style ops and
    `scf.for` loops, in a `tensor.empty` that comes after the init, then the init
    takes the place of the empty tensor and the op updates its input in place. One of
    dynamic shape must be in the block of the op.

    The empty tensor stays as an unused input, for
    `apply_patterns.linalg.erase_unnecessary_inputs` to remove. Named ops are left
    alone, since their bodies are fixed; generalize them first.
  }];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = [{
    #same = affine_map<(i) -> (i)>
    func.func @f(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
      %empty = tensor.empty() : tensor<4xf32>
      %exp = linalg.exp ins(%a : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
      %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
          ins(%exp : tensor<4xf32>) outs(%b : tensor<4xf32>) {
      ^bb0(%x: f32, %old: f32):
        %y = arith.negf %x : f32
        linalg.yield %y : f32
      } -> tensor<4xf32>
      return %r : tensor<4xf32>
    }
  }];
  let exampleSteps = [{
    transform.graft.structured.eliminate_empty_tensors %root : !op
  }];
}
