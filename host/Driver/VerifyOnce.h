// Sparing the printer a verification that the pass manager has just made.

#ifndef GRAFT_HOST_DRIVER_VERIFYONCE_H
#define GRAFT_HOST_DRIVER_VERIFYONCE_H

namespace mlir {
class PassManager;
} // namespace mlir

namespace graft {

/// MlirOptMain prints with the flags of the command line, so this turns
/// --mlir-print-assume-verified on between the top-level passes of `manager`,
/// which must verify after each, and off again when `manager` is gone.
void verifyOnlyOnce(mlir::PassManager &manager);

} // namespace graft

#endif // GRAFT_HOST_DRIVER_VERIFYONCE_H
