#include "Cpu/Strategies.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "Strategies.ops.inc"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

Outcome ops::MatchVectorizableOp::applyToOne(TransformRewriter &rewriter,
                                             linalg::LinalgOp op,
                                             ResultList &results,
                                             Target &target) {
  GRAFT_TRY(std::ignore, findVectorKernel(op, target));
  return Outcome::success();
}

Outcome ops::VectorizeLoopsOp::applyToOne(TransformRewriter &rewriter,
                                          linalg::LinalgOp op,
                                          ResultList &results, Target &target) {
  GRAFT_TRY(Machine machine, Machine::read(target));
  GRAFT_TRY(Kernel kernel, findVectorKernel(op, target));
  results.push_back(replaceWithCall(rewriter, kernel, "loops", machine, {},
                                    [&](Emitter &e, const Kernel &copy) {
                                      emitVectorLoops(e, copy, machine);
                                    }));
  return Outcome::success();
}

Outcome ops::MultiplyPanelsOp::applyToOne(TransformRewriter &rewriter,
                                          linalg::LinalgOp op,
                                          ResultList &results, Target &target) {
  GRAFT_TRY(Machine machine, Machine::read(target));
  PanelSizes sizes;
  SmallVector<int64_t> options;
  for (auto [name, field, most] : {std::tuple("tile_rows", &sizes.tileRows, 32),
                                   {"tile_vectors", &sizes.tileVectors, 8},
                                   {"block_columns", &sizes.blockColumns, 8192},
                                   {"block_depth", &sizes.blockDepth, 8192},
                                   {"unroll", &sizes.unroll, 16}}) {
    GRAFT_TRY(*field, target.readNamedInt(name, {0, most}));
    options.push_back(*field);
  }
  GRAFT_TRY(Kernel kernel, findVectorKernel(op, target));
  GRAFT_TRY(std::ignore, kernel.matchContraction(target));
  results.push_back(replaceWithCall(
      rewriter, kernel, "panels", machine, options,
      [&](Emitter &e, const Kernel &copy) {
        emitPanelProducts(e, copy, copy.matchContraction(target).takeValue(),
                          machine, sizes);
      }));
  return Outcome::success();
}
