// The keys that a target adds to the launch description.

#ifndef GRAFT_BACKEND_TARGETKEYS_H
#define GRAFT_BACKEND_TARGETKEYS_H

#include "graft/Backend/Launches.h"

#include "llvm/Support/JSON.h"

namespace graft {

/// Each method appends attributes to the object that it names.
class TargetKeys {
public:
  virtual ~TargetKeys() = default;
  virtual void writeTarget(llvm::json::OStream &) const {}
  virtual void writeKernel(llvm::json::OStream &, const Launch &) const {}
  virtual void writeArgument(llvm::json::OStream &, const Launch &,
                             size_t /*position*/) const {}
};

std::string describeLaunches(llvm::ArrayRef<HostFunction> functions,
                             llvm::StringRef targetKind, llvm::StringRef chip,
                             const TargetKeys &keys);

} // namespace graft

#endif // GRAFT_BACKEND_TARGETKEYS_H
