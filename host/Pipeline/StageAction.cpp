#include "Pipeline/StageAction.h"

#include "Pipeline/Messages.h"
#include "Support/Progress.h"

using namespace mlir;
using namespace graft;

LogicalResult StageAction::run(Facts facts,
                               function_ref<LogicalResult()> work) {
  MLIRContext *context = facts.payload->getContext();
  // It fails, so that an older handler prints the diagnostic.
  ScopedDiagnosticHandler editor(context, [](Diagnostic &diag) {
    ProgressLine::erase();
    aimAtPayload(diag);
    return failure();
  });
  // A trace shows progress of its own, and a bisection forks.
  std::optional<ProgressLine> progress;
  if (!context->hasActionHandler())
    progress.emplace("compiling: " + facts.title);
  context->executeAction<StageAction>(
      [&] { facts.succeeded = succeeded(work()); }, {}, facts);
  return success(facts.succeeded);
}
