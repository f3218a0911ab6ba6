// Setting kernels aside, for their back end to lower: see
// graft/Backend/Units.h.

#ifndef GRAFT_HOST_PIPELINE_SPLITUNITS_H
#define GRAFT_HOST_PIPELINE_SPLITUNITS_H

#include "Config/Config.h"

namespace mlir {
class PassManager;
} // namespace mlir

namespace graft {

/// Adds a pass after which the stages `rest` see only stubs of kernels. It adds
/// none unless they are all shipped passes, which are known to allow that and
/// to read no file. Nor does it split IR that is being traced or printed.
void addSplitPass(llvm::ArrayRef<Stage> rest, mlir::PassManager &manager);

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_SPLITUNITS_H
