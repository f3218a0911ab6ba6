#include "Passes.h"
#include "graft/Backend/Machine.h"
#include "graft/Hardware.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Builders.h"
#include "llvm/Target/TargetMachine.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTSETHARDWARE
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// A target gives its `facts` before it sees the module. If they are a CPU's,
/// and the module is for another architecture, this gives that one's.
static Attribute followTriple(Operation *module, DictionaryAttr facts) {
  auto described = facts.getAs<StringAttr>("triple");
  auto named = module->getAttrOfType<StringAttr>(graft::tripleAttrName);
  if (!described || !named || named.empty())
    return facts;
  // The target reports a triple that it cannot compile for.
  std::optional<llvm::Triple> triple =
      llvm::expectedToOptional(graft::parseTriple(named));
  if (!triple || triple->getArch() == llvm::Triple(described.str()).getArch())
    return facts;
  Builder builder(module);
  NamedAttrList others;
  graft::describeCpu(*llvm::cantFail(graft::createMachine(*triple, "native")),
                     "native", builder, others);
  return others.getDictionary(module->getContext());
}

namespace {

struct SetHardware : graft::impl::GraftSetHardwareBase<SetHardware> {
  using Base::Base;

  LogicalResult initialize(MLIRContext *context) override {
    // MLIR's parser of options has taken the braces off.
    parsed = parseAttribute("{" + facts + "}", context);
    if (!parsed)
      return emitError(UnknownLoc::get(context),
                       "expected facts={name = value, ...}");
    return success();
  }

  void runOnOperation() override {
    markAllAnalysesPreserved();
    getOperation()->setAttr(
        graft::hardwareAttrName,
        followTriple(getOperation(), cast<DictionaryAttr>(parsed)));
  }

  Attribute parsed;
};

} // namespace
