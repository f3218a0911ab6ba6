// Compiling, checking and timing one candidate.

#ifndef GRAFT_HOST_TUNE_TRIALS_H
#define GRAFT_HOST_TUNE_TRIALS_H

#include "Run/Check.h"
#include "Run/Devices.h"
#include "Tune/Recipe.h"

namespace graft {

struct TrialSetup {
  const Recipe &recipe;
  /// The params that can change the code without changing the IR.
  const std::set<std::string> &readByTarget;
  const OpenDevice &device;
  const Reference &reference;
  /// The seconds that a whole trial may take; 0 for no limit.
  double timeout;
};

/// Tries `candidate` in a process of its own. If it compiles to the code of one
/// of `earlier`, it takes that one's outcome and does not run.
Trial runTrial(const TrialSetup &setup, const Candidate &candidate,
               llvm::ArrayRef<Trial> earlier, bool isQuiet);

/// The key of a search. It holds no paths, so it is the same on any machine
/// with this hardware. `passes` are those of the command line. `fixed` names
/// the params that are not searched. An empty `hardware` stands for the
/// device's own name.
llvm::FailureOr<SearchKey>
getSearchKey(const Payload &payload, double tolerance, const Config &config,
             llvm::StringRef passes, llvm::ArrayRef<llvm::StringRef> fixed,
             const OpenDevice &device, llvm::StringRef hardware);

} // namespace graft

#endif // GRAFT_HOST_TUNE_TRIALS_H
