include "graft/Op.td"
include "mlir/Dialect/Linalg/TransformOps/LinalgTransformEnums.td"

def TransposeConv2DOp : Graft_EachOp<"graft.structured.transpose_conv2d",
    "::mlir::linalg::LinalgOp", [Graft_ConsumesTarget]> {
  let summary = "Gives a convolution a transposed copy of its filter";
  let description = [{
    A `conv_2d_nhwc_fhwc` becomes a `conv_2d_nhwc_hwcf`, which is the result, and
    likewise for their quantized forms. On buffers the copy is a `memref.alloc` that
    is left for a deallocation pass to free.
  }];
  let refuses = ["another op.", "an output buffer that provably overlaps another operand."];
  let generates = ["arith", "complex", "linalg", "memref", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type($target, results)";
  let examplePayload = [{
    func.func @f(%a: tensor<1x4x4x2xf32>, %w: tensor<5x3x3x2xf32>, %c: tensor<1x2x2x5xf32>)
        -> tensor<1x2x2x5xf32> {
      %r = linalg.conv_2d_nhwc_fhwc ins(%a, %w : tensor<1x4x4x2xf32>, tensor<5x3x3x2xf32>)
          outs(%c : tensor<1x2x2x5xf32>) -> tensor<1x2x2x5xf32>
      return %r : tensor<1x2x2x5xf32>
    }
  }];
  let exampleSteps = [{
    %conv = transform.structured.match ops{["linalg.conv_2d_nhwc_fhwc"]} in %root : (!op) -> !op
    %hwcf = transform.graft.structured.transpose_conv2d %conv : (!op) -> !op
  }];
}

def TransposeMatmulOp : Graft_EachOp<"graft.structured.transpose_matmul",
    "::mlir::linalg::LinalgOp", [Graft_ConsumesTarget]> {
  let summary = "Gives a matmul a transposed copy of one input";
  let description = [{
    The target is a `linalg.matmul` or `linalg.batch_matmul`. Its left input is
    transposed, or with `<rhs>` its right one, and its indexing maps follow. The
    result is the new op. On buffers the copy is freed after it.
  }];
  let refuses = [
    "another op, and an input that is broadcast from less than a matrix.",
    "an output buffer that provably overlaps another operand.",
  ];
  let generates = ["arith", "linalg", "memref", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target,
      DefaultValuedAttr<TransposeMatmulInput,
                        "::mlir::transform::TransposeMatmulInput::lhs">:$inputToTranspose);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = [{
    $target (`<` $inputToTranspose^ `>`)? attr-dict `:` functional-type($target, results)
  }];
  let examplePayload = [{
    func.func @f(%a: tensor<6x7xf32>, %b: tensor<7x8xf32>, %c: tensor<6x8xf32>)
        -> tensor<6x8xf32> {
      %r = linalg.matmul ins(%a, %b : tensor<6x7xf32>, tensor<7x8xf32>)
                         outs(%c : tensor<6x8xf32>) -> tensor<6x8xf32>
      return %r : tensor<6x8xf32>
    }
  }];
  let exampleSteps = [{
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %new = transform.graft.structured.transpose_matmul %matmul <rhs> : (!op) -> !op
  }];
}
