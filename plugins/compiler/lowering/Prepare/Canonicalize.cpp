#include "Passes.h"

#include "graft/Analysis/Patterns.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTCANONICALIZE
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

namespace {

struct Canonicalize : graft::impl::GraftCanonicalizeBase<Canonicalize> {
  LogicalResult initialize(MLIRContext *context) override {
    patterns =
        graft::SoundPatterns(graft::collectCanonicalizationPatterns(context));
    return success();
  }

  void runOnOperation() override {
    graft::canonicalize(getOperation(), patterns);
  }

  graft::SoundPatterns patterns;
};

} // namespace
