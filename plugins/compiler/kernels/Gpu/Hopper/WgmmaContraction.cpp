#include "Gpu/Grid.h"
#include "Gpu/Hopper/Plan.h"

#include "WgmmaContraction.ops.inc"

using namespace mlir;
using namespace graft;
using namespace graft::hopper;

Outcome ops::LaunchWgmmaContractionOp::applyToOne(TransformRewriter &rewriter,
                                                  linalg::LinalgOp op,
                                                  ResultList &results,
                                                  Target &target) {
  GRAFT_TRY(Kernel kernel, findHostKernel(op, target));
  GRAFT_TRY(Options options, Options::read(target));
  GRAFT_TRY(Plan plan, Plan::make(kernel, options, target));
  results.push_back(emitLaunch(kernel, plan));
  kernel.erase(rewriter);
  return Outcome::success();
}

Outcome ops::MatchWgmmaContractionOp::applyToOne(TransformRewriter &rewriter,
                                                 linalg::LinalgOp op,
                                                 ResultList &results,
                                                 Target &target) {
  GRAFT_TRY(Kernel kernel, Kernel::around(op, target));
  GRAFT_TRY(std::ignore, Plan::make(kernel, Options(), target));
  return Outcome::success();
}
