#include "Passes.h"
#include "graft/Analysis/Patterns.h"

#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTELEMENTWISETOLINALG
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

static bool isDynamicTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

namespace {

struct ElementwiseToLinalg
    : graft::impl::GraftElementwiseToLinalgBase<ElementwiseToLinalg> {
  ElementwiseToLinalg() {
    conversion.addPass(createConvertElementwiseToLinalgPass());
  }

  void runOnOperation() override {
    SmallVector<Operation *> dynamic;
    getOperation()->walk([&](Operation *op) {
      if (OpTrait::hasElementwiseMappableTraits(op) &&
          llvm::any_of(op->getResultTypes(), isDynamicTensor))
        dynamic.push_back(op);
    });
    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    (void)graft::SoundPatterns(std::move(patterns))
        .applyTo(dynamic, GreedyRewriteConfig().setStrictness(
                              GreedyRewriteStrictness::ExistingOps));
    if (failed(runPipeline(conversion, getOperation())))
      signalPassFailure();
    // The nested pass has verified the outcome.
    markAllAnalysesPreserved();
  }

  OpPassManager conversion;
};

} // namespace
