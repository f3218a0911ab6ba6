#include "Cpu/Constants/Steps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "Constants.ops.inc"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

Outcome ops::PrepareConstantsOp::applyToOne(TransformRewriter &rewriter,
                                            func::FuncOp function,
                                            ResultList &results,
                                            Target &target) {
  hoistConstants(rewriter, function, target);
  results.push_back(function);
  return Outcome::success();
}

Outcome ops::PackConstantsOp::applyToOne(TransformRewriter &rewriter,
                                         linalg::LinalgOp op,
                                         ResultList &results, Target &target) {
  GRAFT_TRY(Machine machine, Machine::read(target));
  ProductOptions options;
  GRAFT_TRY(options.tileVectors, target.readNamedInt("tile_vectors", {0, 8}));
  GRAFT_TRY(options.tileColumns,
            target.readNamedInt("tile_columns", {0, maxTileColumns}));
  if (options.tileColumns == 0)
    options.dotKinds = readDotKinds(op, machine);
  GRAFT_TRY(Kernel kernel, findVectorKernel(op, target));
  GRAFT_TRY(std::ignore, kernel.matchContraction(target));
  results.push_back(packConstants(rewriter, op, machine, options, target));
  return Outcome::success();
}
