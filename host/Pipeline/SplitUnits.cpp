#include "Pipeline/SplitUnits.h"

#include "Config/Paths.h"
#include "Pipeline/PassText.h"
#include "Plugins/PluginSet.h"
#include "graft/Backend/Cache.h"
#include "graft/Backend/Units.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;
using namespace graft;

namespace {

class SplitPass : public PassWrapper<SplitPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SplitPass)

  SplitPass(std::string passes, std::string identity)
      : passes(std::move(passes)), identity(std::move(identity)) {}

  StringRef getName() const override { return "units"; }
  StringRef getArgument() const override { return "units"; }

  void runOnOperation() override {
    if (!getContext().hasActionHandler())
      splitUnits(getOperation(), passes, identity);
  }

private:
  std::string passes, identity;
};

} // namespace

static bool showsPasses() {
  return llvm::any_of(llvm::cl::getRegisteredOptions(), [](const auto &entry) {
    return entry.second->getNumOccurrences() != 0 &&
           (entry.first.starts_with("mlir-print-ir-") ||
            entry.first.starts_with("mlir-pass-") ||
            entry.first == "dump-pass-pipeline");
  });
}

void graft::addSplitPass(ArrayRef<Stage> rest, PassManager &manager) {
  SmallVector<StringRef> passes;
  for (const Stage &stage : rest) {
    if (!stage.passes || !isShipped(stage.passes.place.getPath()))
      return;
    passes.push_back(dropModuleAnchor(stage.passes.text).trim());
  }
  if (showsPasses() ||
      manager.getOpAnchorName() != ModuleOp::getOperationName())
    return;
  std::string identity;
  for (StringRef flag : PluginSet::get().getStockFlags())
    identity += identifyFile(flag.split('=').second) + "\n";
  manager.addPass(
      std::make_unique<SplitPass>(llvm::join(passes, ","), identity));
}
