#include "Interpreter/WalkGuard.h"

using namespace mlir;
using namespace graft;
using transform::TransformState;

WalkGuard::WalkGuard(transform::ForeachMatchOp dispatch,
                     const TransformState &state)
    : dispatch(dispatch),
      roots(llvm::from_range, state.getPayloadOps(dispatch.getRoot())) {}

void WalkGuard::visit(Operation *op) {
  SmallVector<Operation *> chain = {op};
  while (!roots.contains(chain.back()) && chain.back()->getParentOp())
    chain.push_back(chain.back()->getParentOp());

  auto locate = [](Operation *at) {
    return Place{at, at->getBlock(), at->getLoc()};
  };
  // The walk picks the next op as it enters one, so a known level stays.
  for (auto [depth, level] : llvm::enumerate(llvm::reverse(chain))) {
    if (depth < path.size() && path[depth].current.op == level)
      continue;
    path.truncate(depth);
    path.push_back({locate(level), std::nullopt});
    if (depth > 0 && level->getNextNode())
      path.back().next = locate(level->getNextNode());
  }
  path.truncate(chain.size());
}

SmallVector<WalkGuard::Place> WalkGuard::getPending() const {
  SmallVector<Place> pending;
  for (const Level &level : path) {
    if (&level != &path.back())
      pending.push_back(level.current);
    if (level.next)
      pending.push_back(*level.next);
  }
  return pending;
}

Outcome WalkGuard::beginAction(BlockArgument spare,
                               TransformState &state) const {
  SmallVector<Operation *> ops =
      llvm::map_to_vector(getPending(), [](Place place) { return place.op; });
  return succeeded(state.mapBlockArguments(spare, ops))
             ? Outcome::success()
             : Outcome::definiteFailure();
}

Outcome WalkGuard::endAction(BlockArgument spare,
                             const TransformState &state) const {
  llvm::SmallPtrSet<Operation *, 16> alive(llvm::from_range,
                                           state.getPayloadOps(spare));
  for (Place place : getPending()) {
    bool isNext = llvm::none_of(
        path, [&](const Level &level) { return level.current.op == place.op; });
    if (alive.contains(place.op) &&
        (!isNext || place.op->getBlock() == place.block))
      continue;
    InFlightDiagnostic diag = emitError(
        dispatch->getLoc(),
        "an action erased, replaced or moved an op that this walk has yet to "
        "reach; collect the matches first, and use 'transform.foreach'");
    diag.attachNote(path.back().current.location) << "the matched op";
    diag.attachNote(place.location) << "the op that the walk would reach";
    return Outcome::definiteFailure();
  }
  return Outcome::success();
}
