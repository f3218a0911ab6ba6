#include "Pipeline/Entry.h"

#include "graft/Report.h"
#include "graft/Spelling.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

FailureOr<func::FuncOp> graft::findFunction(ModuleOp module, StringRef name) {
  SmallVector<StringRef> all, entries;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    all.push_back(function.getName());
    if (function.isPublic())
      entries.push_back(function.getName());
  }
  if (name.empty() && entries.size() == 1)
    name = entries.front();
  if (llvm::is_contained(all, name))
    return module.lookupSymbol<func::FuncOp>(name);
  if (all.empty())
    return reportError("there is no function to run");
  if (name.empty())
    return reportError("name the function to run with --entry: one of " +
                       llvm::join(all, ", "));
  return reportError("no function is named '" + name + "'" +
                     suggestName(name, all));
}

namespace {

class EntryPass : public PassWrapper<EntryPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EntryPass)

  explicit EntryPass(StringRef name) : name(name) {}

  StringRef getName() const override { return "entry"; }
  StringRef getArgument() const override { return "entry"; }

  void runOnOperation() override {
    FailureOr<func::FuncOp> entry = findFunction(getOperation(), name);
    if (failed(entry))
      return signalPassFailure();
    auto functions = getOperation().getOps<func::FuncOp>();
    for (func::FuncOp function : functions)
      function.setVisibility(function == *entry
                                 ? SymbolTable::Visibility::Public
                                 : SymbolTable::Visibility::Private);
    if (llvm::hasSingleElement(functions))
      return markAllAnalysesPreserved();
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(createSymbolDCEPass());
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }

private:
  std::string name;
};

} // namespace

void graft::addEntryPass(StringRef function, PassManager &manager) {
  manager.addPass(std::make_unique<EntryPass>(function));
}
