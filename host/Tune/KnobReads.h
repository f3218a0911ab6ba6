// Which knobs a compilation reads.
//
// A knob runs whatever the payload is, so what counts is the steps that its
// value flows to. One whose target handle is empty reads nothing.

#ifndef GRAFT_HOST_TUNE_KNOBREADS_H
#define GRAFT_HOST_TUNE_KNOBREADS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace graft {

/// Of all the knobs that have one name.
struct KnobReads {
  /// The value flows to a step, which may have been idle.
  bool hasStep = false;
  bool isRead = false;
  /// It may decide which steps run, or on what.
  bool steers = false;
};

/// Does `compile`, and describes the knobs of each schedule that it ran.
llvm::StringMap<KnobReads> findKnobReads(mlir::MLIRContext &context,
                                         llvm::function_ref<void()> compile);

} // namespace graft

#endif // GRAFT_HOST_TUNE_KNOBREADS_H
