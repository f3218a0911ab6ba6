include "graft/Op.td"
include "Tiling/Common.td.inc"

def InterchangeOp : Graft_EachOp<"graft.structured.interchange", "::mlir::linalg::GenericOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Reorders the loops of a `linalg.generic`";
  let description = [{
    `iterator_interchange` lists the old loops in their new order. An empty list
    changes nothing. The result holds the op.
  }];
  let refuses = ["a list that is not a permutation of all the op's loops."] # OrderRefusals;
  let generates = ["affine"];
  let paramNames = ["iterator_interchange"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$iterator_interchange), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = [{
    $target (`iterator_interchange` `=` $iterator_interchange^)?
    `` custom<NamedParams>($params, $param_names, type($params)) attr-dict
    `:` custom<SemiFunctionType>(type($target), type($transformed), "false")
  }];
  let examplePayload = [{
    func.func @f(%a: memref<4x8xf32>, %b: memref<8x4xf32>) {
      linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
          affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>]}
          ins(%a : memref<4x8xf32>) outs(%b : memref<8x4xf32>) {
      ^bb0(%x: f32, %y: f32):
        linalg.yield %x : f32
      }
      return
    }
  }];
  let exampleSteps = [{
    %generic = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %swapped = transform.graft.structured.interchange %generic iterator_interchange = [1, 0]
      : (!op) -> !op
  }];
}
