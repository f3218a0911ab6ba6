// Holding a run to what the payload means.

#ifndef GRAFT_HOST_RUN_CHECK_H
#define GRAFT_HOST_RUN_CHECK_H

#include "Run/Payload.h"

namespace graft {

class Reference {
public:
  /// Runs `payload`, which must outlive this, with no schedule. A negative
  /// `tolerance` asks for the one that fits its types. A `timeout` of 0 sets no
  /// limit.
  static llvm::FailureOr<Reference>
  compute(const Payload &payload, double tolerance, double timeout = 0);

  /// A line for each output among `operands` that differs.
  std::vector<std::string> compare(llvm::ArrayRef<Array> operands) const;

  const Payload &getPayload() const { return *payload; }
  double getTolerance() const { return tolerance; }
  /// The time that it took.
  double getSeconds() const { return seconds; }

private:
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
