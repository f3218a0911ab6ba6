#include "Cpu/Strategies.h"

#include "Cpu/Dot.h"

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
  ProductOptions options;
  options.dotKinds = readDotKinds(op, machine);
  GRAFT_TRY(options.tileRows, target.readNamedInt("tile_rows", {0, 32}));
  GRAFT_TRY(options.tileVectors, target.readNamedInt("tile_vectors", {0, 8}));
  GRAFT_TRY(options.unroll, target.readNamedInt("unroll", {0, 16}));
  GRAFT_TRY(Operation * call,
            multiplyPanels(rewriter, op, machine, options, target));
  results.push_back(call);
  return Outcome::success();
}
