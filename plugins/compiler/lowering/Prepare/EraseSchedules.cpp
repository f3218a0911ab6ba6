#include "Passes.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTERASESCHEDULES
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

namespace {

struct EraseSchedules : graft::impl::GraftEraseSchedulesBase<EraseSchedules> {
  void runOnOperation() override {
    bool hasErased = false;
    getOperation().walk([&](ModuleOp module) {
      for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
        auto nested = dyn_cast<ModuleOp>(op);
        if (nested ? nested.getBody()->empty()
                   : op.getName().getDialectNamespace() == "transform") {
          op.dropAllUses();
          op.erase();
          hasErased = true;
        }
      }
      module->removeAttr("transform.with_named_sequence");
    });
    // A payload may have a module of its own, apart from its schedule's.
    Block *body = getOperation().getBody();
    while (llvm::hasSingleElement(*body) && isa<ModuleOp>(body->front())) {
      auto only = cast<ModuleOp>(body->front());
      body->getOperations().splice(body->end(),
                                   only.getBody()->getOperations());
      only.erase();
      hasErased = true;
    }
    if (!hasErased)
      markAllAnalysesPreserved();
  }
};

} // namespace
