// What --profile prints: where the time of a run goes.

#ifndef GRAFT_HOST_RUN_PROFILE_H
#define GRAFT_HOST_RUN_PROFILE_H

#include "graft/Profile.h"

#include "llvm/Support/JSON.h"

namespace graft {

/// The least time that each kernel took in any run, and likewise the time
/// outside them. A process that is forked later can add runs.
class Profile {
public:
  Profile();

  void addRun(llvm::ArrayRef<KernelTime> kernels, double seconds);

  void print(llvm::raw_ostream &os) const;
  llvm::json::Object toJson() const;

private:
  struct Table;
  std::shared_ptr<Table> table;
};

} // namespace graft

#endif // GRAFT_HOST_RUN_PROFILE_H
