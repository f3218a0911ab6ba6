// Tells a schedule what it needs to know about the CPU.

#include "Passes.h"
#include "graft/Backend/Object.h"
#include "graft/Spelling.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace graft;

namespace {

struct DescribeCpuPass : PassWrapper<DescribeCpuPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DescribeCpuPass)

  DescribeCpuPass() = default;
  DescribeCpuPass(const DescribeCpuPass &other) : PassWrapper(other) {}

  StringRef getName() const override { return "GraftDescribeCpu"; }
  StringRef getArgument() const override { return "graft-describe-cpu"; }
  StringRef getDescription() const override {
    return "Records a CPU's vector registers and caches in the attribute "
           "graft.cpu of the module";
  }

  void runOnOperation() override {
    StringRef name = cpu;
    if (std::vector<StringRef> known = getNativeCpus();
        !llvm::is_contained(known, name)) {
      emitError(getOperation().getLoc(), "unknown CPU '")
          << name << "'" << suggestName(name, known);
      return signalPassFailure();
    }
    Builder builder(&getContext());
    NamedAttrList facts;
    describeNativeCpu(name, builder, facts);
    getOperation()->setAttr("graft.cpu", facts.getDictionary(&getContext()));
  }

  Option<std::string> cpu{*this, "cpu", llvm::cl::init("native"),
                          llvm::cl::desc("An LLVM CPU name, or native")};
};

} // namespace

void graft::registerDescribeCpuPass() { PassRegistration<DescribeCpuPass>(); }
