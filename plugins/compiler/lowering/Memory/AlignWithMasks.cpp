#include "Passes.h"
#include "graft/Analysis/Patterns.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTALIGNWITHMASKS
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

namespace {

struct AlignWithMasks : graft::impl::GraftAlignWithMasksBase<AlignWithMasks> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](VectorTransferOpInterface transfer) {
      graft::alignWithMask(rewriter, transfer);
    });
  }
};

} // namespace
