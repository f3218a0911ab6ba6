// Tells a schedule what it needs to know about the CPU.

#include "Passes.h"
#include "graft/Backend/Machine.h"
#include "graft/Hardware.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Target/TargetMachine.h"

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
    auto refuse = [&](llvm::Error error) {
      emitError(getOperation().getLoc(), toString(std::move(error)));
      signalPassFailure();
    };
    auto named = dyn_cast_if_present<StringAttr>(
        findHardwareFact(getOperation(), "triple"));
    llvm::Expected<llvm::Triple> triple =
        parseTriple(named ? named.getValue() : "");
    if (!triple)
      return refuse(triple.takeError());
    auto machine = createMachine(*triple, cpu);
    if (!machine)
      return refuse(machine.takeError());
    Builder builder(&getContext());
    NamedAttrList facts;
    describeCpu(**machine, cpu, builder, facts);
    facts.erase("triple");
    getOperation()->setAttr("graft.cpu", facts.getDictionary(&getContext()));
  }
};

} // namespace
