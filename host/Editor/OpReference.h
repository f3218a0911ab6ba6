// What the plugins' references say of an op.

#ifndef GRAFT_HOST_EDITOR_OPREFERENCE_H
#define GRAFT_HOST_EDITOR_OPREFERENCE_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace graft {

/// As Markdown: the entry of the op `name`, or of its twin, in the reference
/// that lies beside its plugin. Without one, the manifest's summary. Empty if
/// no plugin has such an op.
std::string describeOp(llvm::StringRef name);

} // namespace graft

#endif // GRAFT_HOST_EDITOR_OPREFERENCE_H
