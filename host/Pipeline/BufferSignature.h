// The calling convention of compiled functions.

#ifndef GRAFT_HOST_PIPELINE_BUFFERSIGNATURE_H
#define GRAFT_HOST_PIPELINE_BUFFERSIGNATURE_H

namespace graft {

/// Marks an argument as the buffer that receives a result.
inline constexpr char resultAttrName[] = "graft.result";

/// Marks an argument as the buffer of a tensor, which is never written.
inline constexpr char readOnlyAttrName[] = "graft.readonly";

/// Marks a cf.assert of graft-check-extents, whose failure is the caller's
/// mistake in the extents.
inline constexpr char extentsAttrName[] = "graft.extents";

/// Registers graft-buffer-signature, which gives each public function a buffer
/// for each tensor argument and then one for each result, and no results. The
/// body stays on tensors, and cannot write to a tensor argument's buffer.
void registerBufferSignaturePass();

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_BUFFERSIGNATURE_H
