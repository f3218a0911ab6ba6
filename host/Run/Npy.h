// NumPy's .npy files.

#ifndef GRAFT_HOST_RUN_NPY_H
#define GRAFT_HOST_RUN_NPY_H

#include "graft/Backend/Array.h"

namespace graft {

/// Reads the file as a value of `type`. `role` names that value in the error
/// for a file of another shape or element type.
llvm::FailureOr<Array> readNpy(llvm::StringRef path, mlir::Type type,
                               const llvm::Twine &role);

/// The bytes of a file that holds `array`. Floats that NumPy lacks become f32.
std::string writeNpy(const Array &array);

} // namespace graft

#endif // GRAFT_HOST_RUN_NPY_H
