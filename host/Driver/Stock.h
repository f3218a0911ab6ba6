// What stock mlir-opt has registered.

#ifndef GRAFT_HOST_DRIVER_STOCK_H
#define GRAFT_HOST_DRIVER_STOCK_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace graft {

/// Registers its dialects, extensions, translations and passes. Of MLIR's
/// tests, that is only the ops and the pass that schedules use.
void registerStock(mlir::DialectRegistry &registry);

} // namespace graft

#endif // GRAFT_HOST_DRIVER_STOCK_H
