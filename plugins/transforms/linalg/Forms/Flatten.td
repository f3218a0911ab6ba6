include "graft/Op.td"

def FlattenElementwiseOp : Graft_EachOp<"graft.structured.flatten_elementwise",
    "::mlir::linalg::LinalgOp", [Graft_ConsumesTarget]> {
  let summary = "Merges all the loops of an elementwise op into one";
  let description = [{
    The operands are reshaped to one dimension, and tensor results back again. The
    result is the flat op. One with fewer than two loops stays as it is.

    An input that is laid out unlike the inits, as a broadcast one is, or whose
    strides leave gaps, is first copied into their layout. A named op whose
    attributes or body count its dimensions becomes a `linalg.generic`.
  }];
  let refuses = [
    "a reduction loop, and inits that do not share one permutation of the loops.",
    "an init buffer whose strides may leave gaps.",
    "an init buffer that provably overlaps another operand, if an input must be copied.",
  ];
  let generates = ["affine", "arith", "linalg", "memref", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type($target, results)";
  let examplePayload = [{
    func.func @f(%a: memref<4x8xf32>, %b: memref<4x8xf32>) {
      linalg.exp ins(%a : memref<4x8xf32>) outs(%b : memref<4x8xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %flat = transform.graft.structured.flatten_elementwise %exp : (!op) -> !op
  }];
}
