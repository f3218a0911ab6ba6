// A plugin written against MLIR alone, with one op and one pass. Its
// extension class has no TypeID of its own.

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

namespace {

struct HelloOp : Op<HelloOp, transform::TransformOpInterface::Trait,
                    MemoryEffectOpInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HelloOp)
  using Op::Op;
  static StringRef getOperationName() { return "transform.plain.one"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &) {}

  DiagnosedSilenceableFailure apply(transform::TransformRewriter &,
                                    transform::TransformResults &,
                                    transform::TransformState &state) {
    emitRemark("symbol table: ")
        << state.getTopLevel()->hasTrait<OpTrait::SymbolTable>();
    return DiagnosedSilenceableFailure::success();
  }
};

struct HelloPass : PassWrapper<HelloPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HelloPass)
  StringRef getArgument() const override { return "plain-test"; }
  void runOnOperation() override { getOperation()->emitRemark("pass ran"); }
};

} // namespace

struct Extension : transform::TransformDialectExtension<Extension> {
  void init() { registerTransformOps<HelloOp>(); }
};

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT DialectPluginLibraryInfo
mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "plain", "1", [](DialectRegistry *registry) {
            registry->addExtensions<Extension>();
          }};
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "plain", "1",
          [] { PassRegistration<HelloPass>(); }};
}
