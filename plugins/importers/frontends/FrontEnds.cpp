#include "FrontEnds.h"

#include "TMTensor/Ops.h"

namespace graft {
#define GEN_PASS_REGISTRATION
#include "Passes.h.inc"
} // namespace graft

void graft::registerFrontEnds(mlir::DialectRegistry &registry) {
  // torch-mlir's own plugin may have come first.
  if (!registry.getDialectAllocator(tm::TMTensorDialect::getDialectNamespace()))
    registry.insert<tm::TMTensorDialect>();
  registerDialectHints(registry);
}

void graft::registerFrontEndPasses() { registerPasses(); }
