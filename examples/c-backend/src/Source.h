// From the loops that the config's last stage leaves to C.

#ifndef CBACKEND_SOURCE_H
#define CBACKEND_SOURCE_H

#include "graft/Backend/CInterface.h"

namespace cbackend {

struct Source {
  /// A whole translation unit, which includes only C's own headers.
  std::string text;
  /// The public functions, which it defines.
  std::vector<graft::CFunction> functions;
};

/// Fails, with an error at the op, for an op or a type that it cannot write.
mlir::FailureOr<Source> writeSource(mlir::ModuleOp module);

} // namespace cbackend

#endif // CBACKEND_SOURCE_H
