// A plugin that holds each class of the SDK's headers, so that it depends on
// their layouts.

#include "graft/Clone.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/Pass.h"

#include "Scale.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::ScaleOp::checkOne(arith::ConstantOp constant, Target &target) {
  if (isa<IntegerAttr>(constant.getValue()))
    return Outcome::success();
  std::string reason;
  {
    CapturedDiagnostics captured(getContext());
    constant.emitError("expected an integer");
    reason = captured.getReason("nothing was captured");
  }
  return target.refuse(reason) << ", got " << constant.getType();
}

Outcome ops::ScaleOp::applyToOne(TransformRewriter &rewriter,
                                 arith::ConstantOp constant,
                                 ResultList &results, Target &target) {
  GRAFT_TRY(int64_t factor, target.readNamedInt("factor", {1, 100}));
  auto before = cast<IntegerAttr>(constant.getValue());
  IRMapping mapping;
  auto scaled = cast<arith::ConstantOp>(
      cloneWithResultTypes(constant, std::nullopt, mapping));
  scaled.setValueAttr(
      IntegerAttr::get(before.getType(), before.getInt() * factor));
  rewriter.replaceOp(constant, rewriter.insert(scaled));
  results.push_back(scaled);
  results.push_back(Attribute(before));
  return Outcome::success();
}

Outcome ops::NumberOp::apply(TransformRewriter &rewriter,
                             TransformResults &results, TransformState &state) {
  auto targets = llvm::to_vector(state.getPayloadOps(getTarget()));
  GRAFT_CHECK(checkNestedConsumption(*this, targets));
  Step step(*this, state, targets.size());
  SmallVector<ResultList> lists(targets.size());
  for (auto [index, op] : llvm::enumerate(targets)) {
    Target target(step, op, index);
    GRAFT_TRY(int64_t first, target.readInt(getFirst(), "first number"));
    target.getOp()->setAttr(
        "number", rewriter.getI64IntegerAttr(first + target.getIndex()));
    lists[index].push_back(op);
    GRAFT_CHECK(checkResults(*this, op->getLoc(), lists[index]));
  }
  setResults(*this, lists, results);
  return Outcome::success();
}

namespace {
struct MarkPass : PassWrapper<MarkPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MarkPass)
  StringRef getArgument() const override { return "kernels-mark"; }
  void runOnOperation() override {
    getOperation()->setAttr("kernels.marked", UnitAttr::get(&getContext()));
  }
};
} // namespace

void registerMarkPass() { PassRegistration<MarkPass>(); }
