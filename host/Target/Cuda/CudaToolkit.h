// The two parts of the CUDA toolkit that Graft uses.

#ifndef GRAFT_HOST_TARGET_CUDA_CUDATOOLKIT_H
#define GRAFT_HOST_TARGET_CUDA_CUDATOOLKIT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/LogicalResult.h"

#include <string>

namespace graft {

/// Each reports the cause and the remedy if it finds nothing. `user` is the
/// function that needs libdevice.
llvm::FailureOr<std::string> findPtxas();
llvm::FailureOr<std::string> findLibdevice(llvm::StringRef user);

/// Assembles `ptx` to a cubin. Passes on what ptxas says, as of spills.
llvm::FailureOr<std::string>
assemblePtx(llvm::StringRef ptxas, llvm::StringRef ptx, llvm::StringRef chip);

/// Gives no bytes if there is no ptxas, which leaves the PTX to the driver.
llvm::FailureOr<std::string> assembleIfPossible(llvm::StringRef ptx,
                                                llvm::StringRef chip);

} // namespace graft

#endif // GRAFT_HOST_TARGET_CUDA_CUDATOOLKIT_H
