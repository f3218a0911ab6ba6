include "graft/Pass.td"

def GraftLowerTMTensor : Graft_Pass<"graft-lower-tm-tensor"> {
  let summary = "Rewrites torch-mlir's tm_tensor ops as Linalg and loops on tensors";
  let description = [{
    | Op | Becomes |
    |---|---|
    | `attention` | Two contractions around a `linalg.softmax`, in `f32` or wider. A row whose mask hides every key is 0. |
    | `scan` | A loop along the dimension, for each line in parallel. |
    | `sort` | A stable merge sort, for each line in parallel. |
    | `topk` | An insertion of each element among the best, for each line in parallel. |
    | `scatter` | Loops that apply the updates in order. |
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
}

def GraftPrepareTosa : Graft_Pass<"graft-prepare-tosa", "::mlir::ModuleOp"> {
  let summary = "Replaces quantized types with the integers that store them, and lowers the unsigned ops that MLIR gets wrong";
  let description = [{
    TOSA's ops compute on the stored integers, and take scales and zero points as operands, so
    the types only document them. Run `lower-quant-ops` first, since `quant.qcast` and
    `quant.dcast` do read the types.

    Unsigned storage stays so, as in `ui8`. TOSA defines no arithmetic on it, so the pass refuses
    any but a rescale, a cast, a clamp or a maximum pool. It lowers unsigned `tosa.clamp` and
    `tosa.cast` itself, since MLIR's conversion takes their numbers for signed ones.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def GraftResolveSignCasts : Graft_Pass<"graft-resolve-sign-casts"> {
  let summary = "Rewrites each unrealized cast between unsigned and signless tensors as a linalg.generic";
  let description = [{
    MLIR's conversions of TOSA leave such casts, which nothing bufferizes.
  }];
  let dependentDialects = ["::mlir::linalg::LinalgDialect", "::mlir::tensor::TensorDialect"];
}
