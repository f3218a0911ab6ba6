#include "Passes.h"
#include "graft/Hardware.h"

#include "mlir/AsmParser/AsmParser.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTSETHARDWARE
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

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
    getOperation()->setAttr(graft::hardwareAttrName, parsed);
  }

  Attribute parsed;
};

} // namespace
