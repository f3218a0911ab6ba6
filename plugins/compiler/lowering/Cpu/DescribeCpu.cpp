// Tells a schedule what it needs to know about the CPU.

#include "Passes.h"
#include "graft/Backend/Object.h"
#include "graft/Spelling.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTDESCRIBECPU
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

namespace {

struct DescribeCpu : graft::impl::GraftDescribeCpuBase<DescribeCpu> {
  using Base::Base;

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
};

} // namespace
