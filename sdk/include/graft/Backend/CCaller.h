// Running a function that another compiler has built, by its C interface.

#ifndef GRAFT_BACKEND_CCALLER_H
#define GRAFT_BACKEND_CCALLER_H

#include "graft/Backend/CInterface.h"
#include "graft/Backend/Device.h"

namespace graft {

/// Reports `operands` that are not those of `function`, as when a config has
/// changed its type.
llvm::LogicalResult checkOperands(const CFunction &function,
                                  llvm::ArrayRef<Array> operands);

/// The C source through which loadCaller calls `function`. It goes after the
/// text of writeHeader, which must have no stream.
std::string writeCaller(const CFunction &function);

/// Loads the bytes of a shared library for this machine, which was built from
/// `function` and the text of writeCaller. A run calls the function on the
/// operands themselves, and reports any status but success.
Loaded loadCaller(llvm::StringRef library, const CFunction &function,
                  llvm::ArrayRef<Array> operands);

} // namespace graft

#endif // GRAFT_BACKEND_CCALLER_H
