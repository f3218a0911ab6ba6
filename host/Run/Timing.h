// What --bench prints.

#ifndef GRAFT_HOST_RUN_TIMING_H
#define GRAFT_HOST_RUN_TIMING_H

#include "Run/Payload.h"
#include "Run/Profile.h"

namespace graft {

/// The arithmetic operations that the payload does on its operands, as Linalg
/// ops; nothing if it has none, or if their number depends on the data.
std::optional<double> countOperations(const Payload &payload);

struct Timing {
  llvm::StringRef function;
  llvm::StringRef device;
  /// Sorted, and not empty.
  llvm::ArrayRef<double> seconds;
  std::optional<double> operations;
  /// Null without --profile.
  const Profile *profile;

  void print(llvm::raw_ostream &os) const;
  void printJson(llvm::raw_ostream &os) const;
};

} // namespace graft

#endif // GRAFT_HOST_RUN_TIMING_H
