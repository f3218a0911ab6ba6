#include "graft/Steps.h"

#include "Admitted.h"

using namespace mlir;

bool graft::keepsMeaning(OperationName step) {
  StringRef name = step.getStringRef();
  return name.starts_with("transform.graft.") ||
         anyAdmitted([&](const Manifest &manifest) {
           return llvm::is_contained(manifest.keepMeaning, name);
         });
}

void graft::noteUntransformed(Operation *op, const Twine &reason) {
  MLIRContext *context = op->getContext();
  if (context->hasActionHandler())
    context->executeAction<UntransformedAction>([] {}, {}, op, reason.str());
}
