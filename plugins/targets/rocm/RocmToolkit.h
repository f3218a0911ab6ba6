// The linker and the device libraries that code for AMD GPUs needs.

#ifndef GRAFT_ROCM_ROCMTOOLKIT_H
#define GRAFT_ROCM_ROCMTOOLKIT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/LogicalResult.h"

#include <string>

namespace graft {

/// Each reports the cause and the remedy if it finds nothing. `user` is the
/// function that needs the library `name`, such as "ocml".
llvm::FailureOr<std::string> findRocmLinker();
llvm::FailureOr<std::string> findDeviceLibrary(llvm::StringRef name,
                                               llvm::StringRef user);

/// Makes a code object that a runtime can load.
llvm::FailureOr<std::string> linkHsaco(llvm::StringRef object);

} // namespace graft

#endif // GRAFT_ROCM_ROCMTOOLKIT_H
