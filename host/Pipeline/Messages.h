// How the diagnostics of a config's stages and target are shown.

#ifndef GRAFT_HOST_PIPELINE_MESSAGES_H
#define GRAFT_HOST_PIPELINE_MESSAGES_H

#include "mlir/IR/Diagnostics.h"

namespace graft {

/// Edits a diagnostic for someone who wrote the payload and nothing else. It
/// then starts at the payload's op, if it named one, and holds no pages of IR.
void aimAtPayload(mlir::Diagnostic &diag);

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_MESSAGES_H
