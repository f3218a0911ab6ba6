// Compiling, checking and timing one candidate.

#ifndef GRAFT_HOST_TUNE_TRIALS_H
#define GRAFT_HOST_TUNE_TRIALS_H

#include "Run/Check.h"
#include "Run/Devices.h"
#include "Tune/Records.h"

namespace graft {

struct TrialSetup {
  /// The values of --config and --set.
  llvm::StringRef config;
  llvm::ArrayRef<std::string> assignments;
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
/// with this hardware. `fixed` names the params that are not searched. An empty
/// `hardware` stands for the device's own name.
llvm::FailureOr<SearchKey> getSearchKey(const Payload &payload,
                                        double tolerance, const Config &config,
                                        llvm::ArrayRef<llvm::StringRef> fixed,
                                        const OpenDevice &device,
                                        llvm::StringRef hardware);

} // namespace graft

#endif // GRAFT_HOST_TUNE_TRIALS_H
