// Finding out, in a scratch context, whether a plugin's ops can be registered.
// MLIR itself crashes on a name that is taken.

#ifndef GRAFT_HOST_PLUGINS_OPPROBE_H
#define GRAFT_HOST_PLUGINS_OPPROBE_H

#include "Manifest.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace graft {

/// Fails if `registry` already has one of the manifest's ops.
llvm::Error checkOpNamesAreFree(const Manifest &manifest,
                                const mlir::DialectRegistry &registry);

/// Adds what a plugin without a manifest registers to `registry`. Fails if one
/// of its transform ops is already there, or does not arrive.
llvm::Error addPlainPlugin(const mlir::DialectRegistry &plugin,
                           mlir::DialectRegistry &registry);

} // namespace graft

#endif // GRAFT_HOST_PLUGINS_OPPROBE_H
