#include "Pipeline/FirstPasses.h"

#include "Pipeline/PassCalls.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace graft;

constexpr auto nesting = OpPassManager::Nesting::Implicit;

LogicalResult FirstPasses::run(ModuleOp module, const Params &params) const {
  PassManager manager(module->getName(), nesting);
  return failure(failed(applyPassManagerCLOptions(manager)) ||
                 failed(parser.addToPipeline(manager, reportError)) ||
                 failed(setKnobs(manager, params, *module.getContext())) ||
                 failed(manager.run(module)));
}

FailureOr<std::string> FirstPasses::format() const {
  OpPassManager passes(ModuleOp::getOperationName(), nesting);
  if (failed(parser.addToPipeline(passes, reportError)))
    return failure();
  return passes.empty() ? "" : formatPasses(passes);
}

FailureOr<Knobs> FirstPasses::findKnobs(const Config &config,
                                        ModuleOp payload) const {
  Knobs knobs(*payload.getContext());
  auto addPayload = [&] {
    knobs.add(payload);
    return success();
  };
  OpPassManager passes(ModuleOp::getOperationName(), nesting);
  if (failed(parser.addToPipeline(passes, reportError)) ||
      failed(knobs.addPasses(passes, addPayload)) ||
      failed(knobs.addStages(config)))
    return failure();
  return knobs;
}
