#include "Guards.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace graft;

/// The trip count is taken to be zero if `upper - lower` overflows.
static bool hasRangeWithinItsType(scf::ForOp loop) {
  APInt lower, upper;
  bool overflows = false;
  if (!loop.getUnsignedCmp() &&
      matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) &&
      matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)))
    std::ignore = upper.ssub_ov(lower, overflows);
  return !overflows;
}

/// When the `scf.if` in front of the condition moves into the loop's body, only
/// the first copy of each result gets the value of the `then` branch. That
/// value must not come from the rest of the condition's region, which the body
/// cannot see.
static bool canMoveIfDown(scf::WhileOp loop) {
  auto branch =
      dyn_cast_or_null<scf::IfOp>(loop.getConditionOp()->getPrevNode());
  return !branch || llvm::none_of(branch.getResults(), [&](OpResult result) {
    Value then = branch.thenYield().getOperand(result.getResultNumber());
    return result.hasNUsesOrMore(2) ||
           then.getParentRegion() == &loop.getBefore();
  });
}

/// The tensor that each op of the terminator inserts into.
static SmallVector<Value> getDestinations(scf::ForallOp loop) {
  return llvm::map_to_vector(
      loop.getTerminator().getYieldingOps(), [](Operation &op) -> Value {
        auto insert = dyn_cast<tensor::ParallelInsertSliceOp>(op);
        return insert ? insert.getDest() : Value();
      });
}

/// Inlining a loop of one thread takes the i-th insert for the i-th result.
static bool canInlineSingleThread(scf::ForallOp loop) {
  if (llvm::equal(getDestinations(loop), loop.getRegionIterArgs()))
    return true;
  return llvm::any_of(
      llvm::zip_equal(loop.getMixedLowerBound(), loop.getMixedUpperBound(),
                      loop.getMixedStep()),
      [](auto bounds) {
        auto [lower, upper, step] = bounds;
        std::optional<APInt> trips = constantTripCount(
            lower, upper, step, /*isSigned=*/true, scf::computeUbMinusLb);
        return !trips || !trips->isOne();
      });
}

/// Folding casts into the shared tensors points the i-th insert at the i-th
/// tensor, and leaves any further insert pointing at a cast.
static bool canFoldCastsOfOutputs(scf::ForallOp loop) {
  Block::BlockArgListType shared = loop.getRegionIterArgs();
  for (auto [index, destination] : llvm::enumerate(getDestinations(loop))) {
    auto argument = dyn_cast_if_present<BlockArgument>(destination);
    if (!argument)
      return false;
    if (index < shared.size()
            ? argument != shared[index]
            : isa_and_present<tensor::CastOp>(
                  loop.getTiedOpOperand(argument)->get().getDefiningOp()))
      return false;
  }
  return true;
}

/// A shared tensor whose result is unused goes with every insert that uses it,
/// even as its source.
static bool insertsNoUnusedOutput(scf::ForallOp loop) {
  for (auto [argument, result] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getResults()))
    if (result.use_empty())
      for (Operation *user : argument.getUsers())
        if (auto insert = dyn_cast<tensor::ParallelInsertSliceOp>(user))
          if (insert.getDest() != argument || insert.getSource() == argument)
            return false;
  return true;
}

ArrayRef<Guard> graft::getScfGuards() {
  static constexpr Guard guards[] = {
      {"SimplifyTrivialLoops", on<scf::ForOp, hasRangeWithinItsType>},
      {"WhileMoveIfDown", on<scf::WhileOp, canMoveIfDown>},
      {"ForallOpSingleOrZeroIterationDimsFolder",
       on<scf::ForallOp, canInlineSingleThread>},
      {"FoldTensorCastOfOutputIntoForallOp",
       on<scf::ForallOp, canFoldCastsOfOutputs>},
      {"ForallOpIterArgsFolder", on<scf::ForallOp, insertsNoUnusedOutput>},
  };
  return guards;
}
