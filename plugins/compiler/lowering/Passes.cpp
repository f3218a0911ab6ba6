#include "Passes.h"

#include "Reference/Reference.h"

namespace graft {
#define GEN_PASS_REGISTRATION
#include "Passes.h.inc"
} // namespace graft

void graft::registerLoweringPasses() {
  registerPasses();
  reference::registerPasses();
}
