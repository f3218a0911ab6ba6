// The base class of a plugin's passes, for graft_add_plugin(PASSES).

#ifndef GRAFT_PASS_TD
#define GRAFT_PASS_TD

include "mlir/Pass/PassBase.td"

class Graft_Pass<string argument, string operation = "">
    : Pass<argument, operation> {
  // The options whose value is a pass pipeline on the same op. The host checks
  // those as it does a config's own passes.
  list<string> pipelineOptions = [];
}

#endif // GRAFT_PASS_TD
