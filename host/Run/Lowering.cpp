#include "Run/Lowering.h"

#include "Config/Load.h"
#include "Config/Paths.h"
#include "Pipeline/Entry.h"
#include "Pipeline/Stages.h"
#include "Weights/Resources.h"
#include "graft/Backend/Machine.h"
#include "graft/Backend/Units.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace graft;

LogicalResult graft::lowerByConfig(ModuleOp module, StringRef function,
                                   const Config &config, const Device *device) {
  PassManager manager(module->getName());
  if (failed(applyPassManagerCLOptions(manager)))
    return failure();
  applyDefaultTimingPassManagerCLOptions(manager);
  addEntryPass(function, manager);
  if (failed(addStages(config, /*stopAfter=*/"", manager,
                       dynamic_cast<const TakesUnits *>(device))))
    return failure();
  return failed(manager.run(module)) ? failure() : checkResources(module);
}

static bool hasDeclarations(ModuleOp module) {
  return llvm::any_of(
      module.getOps<SymbolOpInterface>(), [](SymbolOpInterface op) {
        auto global = dyn_cast<memref::GlobalOp>(*op);
        return global ? global.isExternal() : op.isDeclaration();
      });
}

Observation graft::executePlainly(ModuleOp module, const Payload &payload,
                                  ArrayRef<Array> operands,
                                  const PlainOptions &options) {
  FailureOr<OpenDevice> usual = chooseReferenceDevice(module);
  if (failed(usual))
    return {};
  auto [ownConfig, ownDevice] = payload.destination;
  bool isLinked = !ownConfig->link.empty() && hasDeclarations(module);
  bool staysOnDevice = (isLinked || module->hasAttr(tripleAttrName)) &&
                       !ownDevice->referenceConfig.empty() &&
                       ownDevice->target == usual->target;
  const OpenDevice &device = staysOnDevice ? *ownDevice : *usual;

  std::string name = preferShipped(device.referenceConfig);
  FailureOr<Config> config = loadConfig(name, {});
  if (succeeded(config) && options.undefined &&
      config->params.find("undefined"))
    config = loadConfig(name, std::string("undefined=") + options.undefined);
  if (failed(config))
    return {};
  OwningOpRef<ModuleOp> copy = module.clone();
  if (isLinked)
    config->link = ownConfig->link;
  if (staysOnDevice) {
    config->chip = ownConfig->chip;
    config->triple = ownConfig->triple;
    config->features = ownConfig->features;
  } else {
    (*copy)->removeAttr(tripleAttrName);
  }
  if (failed(lowerByConfig(*copy, payload.function, *config)))
    return {};
  return execute(device,
                 {ConfigOptions(*config), *copy, payload.function, operands,
                  options.isReversed},
                 {options.timeout});
}
