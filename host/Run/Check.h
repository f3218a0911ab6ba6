// Holding a run to what the payload means.

#ifndef GRAFT_HOST_RUN_CHECK_H
#define GRAFT_HOST_RUN_CHECK_H

#include "Run/Execute.h"
#include "Run/Payload.h"

namespace graft {

/// How a call fared, in the first order of threads that went wrong.
struct Verdict {
  Observation::Status status;
  /// A line for each output that differs.
  std::vector<std::string> differences;
  bool isReversed = false;
  /// Whether both orders ran, and differ from the reference in different ways.
  bool isRace = false;

  bool isRight() const {
    return status == Observation::Status::Ran && differences.empty();
  }
};

class Reference {
public:
  /// Runs `payload`, which must outlive this, with no schedule. A negative
  /// `tolerance` asks for the one that fits its types. A `timeout` of 0 sets no
  /// limit. Fails, and says why, if no comparison with the results would mean
  /// anything: they are undefined, or hold no finite number.
  static llvm::FailureOr<Reference>
  compute(const Payload &payload, double tolerance, double timeout = 0);

  /// Judges a call by its `first` run and, if `device` has two orders of
  /// threads, by `runReversed` too. After wrong numbers, that is called only if
  /// `findsRaces`.
  Verdict check(const OpenDevice &device, const Observation &first,
                llvm::function_ref<Observation()> runReversed,
                bool findsRaces = false) const;

  const Payload &getPayload() const { return *payload; }
  double getTolerance() const { return tolerance; }
  /// The time that it took.
  double getSeconds() const { return seconds; }

private:
  Verdict compare(const Observation &run) const;

  const Payload *payload = nullptr;
  std::vector<Array> expected;
  double tolerance = 0;
  double seconds = 0;
};

/// Finds the first stage, pass or step after which the numbers differ, and
/// reports it as an error. `compile` takes a copy of the payload's module
/// through all of them.
void bisect(const Reference &reference,
            llvm::function_ref<llvm::LogicalResult(mlir::ModuleOp)> compile);

} // namespace graft

#endif // GRAFT_HOST_RUN_CHECK_H
