#include "Counter.h"
#include "Inlining.h"
#include "graft/Analysis/AffineRules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "PromoteIfOneIteration.ops.inc"

using namespace mlir;
using namespace graft;

/// The trip count, also where the bounds are a known distance apart. MLIR's own
/// count is zero for a range or a step that does not fit in a signed counter.
static std::optional<int64_t> findTripCount(scf::ForOp loop, Counter counter) {
  if (loop.getLowerBound() == loop.getUpperBound())
    return 0;
  if (std::optional<int64_t> trips = counter.getTripCount())
    return trips;
  std::optional<llvm::APSInt> range = scf::computeUbMinusLb(
      loop.getLowerBound(), loop.getUpperBound(), !counter.isUnsigned);
  if (!range || (counter.isUnsigned && range->isSignBitSet()))
    return std::nullopt;
  counter.lower = Counter::Int(0);
  counter.upper = Counter::Int(range->getSExtValue());
  return counter.getTripCount();
}

static Outcome promote(RewriterBase &rewriter, scf::ForOp loop,
                       const Target &target) {
  GRAFT_TRY(Counter counter, Counter::read(loop, target));
  std::optional<int64_t> trips = findTripCount(loop, counter);
  if (trips != 0 && trips != 1)
    return Outcome::success();
  GRAFT_CHECK(requireNoAffineUser(loop.getResults(), target));
  if (trips == 0)
    rewriter.replaceOp(loop, loop.getInitArgs());
  else
    inlineBody(rewriter, loop, loop.getLowerBound());
  return Outcome::success();
}

static bool runsOnce(scf::ForallOp loop) {
  for (auto [lower, upper, step] :
       llvm::zip(loop.getMixedLowerBound(), loop.getMixedUpperBound(),
                 loop.getMixedStep()))
    if (constantTripCount(lower, upper, step, /*isSigned=*/true,
                          scf::computeUbMinusLb) != 1)
      return false;
  return true;
}

static Outcome promote(RewriterBase &rewriter, scf::ForallOp loop,
                       const Target &target) {
  if (!runsOnce(loop))
    return Outcome::success();
  scf::InParallelOp terminator = loop.getTerminator();
  for (Operation &op : terminator.getYieldingOps())
    if (!isa<tensor::ParallelInsertSliceOp>(op))
      return target.refuse("expected 'tensor.parallel_insert_slice', got '")
             << op.getName() << "'";

  SmallVector<Value> arguments = loop.getLowerBound(rewriter);
  llvm::append_range(arguments, loop.getOutputs());
  SmallVector<Value> results(loop.getOutputs());
  rewriter.setInsertionPoint(terminator);
  for (auto insert :
       terminator.getBody()->getOps<tensor::ParallelInsertSliceOp>()) {
    auto shared = cast<BlockArgument>(insert.getDest());
    Value &result = results[shared.getArgNumber() - loop.getRank()];
    result = tensor::InsertSliceOp::create(
        rewriter, loop.getLoc(), result.getType(), insert.getSource(), result,
        insert.getOffsets(), insert.getSizes(), insert.getStrides(),
        insert.getStaticOffsets(), insert.getStaticSizes(),
        insert.getStaticStrides());
  }
  scf::YieldOp::create(rewriter, loop.getLoc(), results);
  rewriter.eraseOp(terminator);
  replaceWithBlock(rewriter, loop.getBody(), arguments);
  return Outcome::success();
}

Outcome ops::PromoteIfOneIterationOp::applyToOne(TransformRewriter &rewriter,
                                                 LoopLikeOpInterface loop,
                                                 ResultList &, Target &target) {
  if (auto counted = dyn_cast<scf::ForOp>(*loop))
    return promote(rewriter, counted, target);
  if (auto forall = dyn_cast<scf::ForallOp>(*loop))
    return promote(rewriter, forall, target);
  (void)loop.promoteIfSingleIteration(rewriter);
  return Outcome::success();
}
