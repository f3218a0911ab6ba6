#include "Run/Lowering.h"

#include "Config/Load.h"
#include "Pipeline/Stages.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace graft;

LogicalResult graft::lowerByConfig(ModuleOp module, StringRef function,
                                   const Config &config) {
  bool hasOthers = false;
  for (auto other : module.getOps<func::FuncOp>()) {
    bool isEntry = other.getName() == function;
    hasOthers |= !isEntry;
    other.setVisibility(isEntry ? SymbolTable::Visibility::Public
                                : SymbolTable::Visibility::Private);
  }
  PassManager manager(module->getName());
  if (failed(applyPassManagerCLOptions(manager)))
    return failure();
  applyDefaultTimingPassManagerCLOptions(manager);
  if (hasOthers)
    manager.addPass(createSymbolDCEPass());
  if (failed(addStages(config, /*stopAfter=*/"", manager)))
    return failure();
  return manager.run(module);
}

Observation graft::executePlainly(ModuleOp module, StringRef function,
                                  ArrayRef<Array> operands,
                                  const PlainOptions &options) {
  FailureOr<OpenDevice> device = chooseReferenceDevice(module);
  if (failed(device))
    return {};
  FailureOr<Config> config = loadConfig(device->referenceConfig, {});
  if (succeeded(config) && options.undefined &&
      config->params.find("undefined"))
    config = loadConfig(device->referenceConfig,
                        std::string("undefined=") + options.undefined);
  OwningOpRef<ModuleOp> copy = module.clone();
  if (failed(config) || failed(lowerByConfig(*copy, function, *config)))
    return {};
  return execute(
      *device,
      {ConfigOptions(*config), *copy, function, operands, options.isReversed},
      {options.timeout});
}
