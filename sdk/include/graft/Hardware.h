// Facts about the hardware that a module is compiled for.

#ifndef GRAFT_HARDWARE_H
#define GRAFT_HARDWARE_H

#include "llvm/ADT/StringRef.h"

namespace mlir {
class Attribute;
class Builder;
class NamedAttrList;
class Operation;
} // namespace mlir

namespace graft {

/// A dictionary on the module. Before a config's first stage, it gets what the
/// target's Backend::describeHardware gives. docs/hardware.md lists the keys.
inline constexpr char hardwareAttrName[] = "graft.hardware";

/// The pass that sets that attribute from its option `facts`, in any host.
inline constexpr char setHardwarePassName[] = "graft-set-hardware";

/// The fact of this name on the nearest op around `op` that has it, or null.
mlir::Attribute findHardwareFact(mlir::Operation *op, llvm::StringRef name);

/// Adds the facts that hold for each of NVIDIA's `chips`, as in "sm_80,sm_90a".
/// Other names are ignored, and with only those there are no facts.
void describeNvidiaGpus(llvm::StringRef chips, mlir::Builder &builder,
                        mlir::NamedAttrList &facts);

} // namespace graft

#endif // GRAFT_HARDWARE_H
