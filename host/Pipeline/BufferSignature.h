// The calling convention of compiled functions.

#ifndef GRAFT_HOST_PIPELINE_BUFFERSIGNATURE_H
#define GRAFT_HOST_PIPELINE_BUFFERSIGNATURE_H

namespace graft {

/// Marks an argument as the buffer that receives a result.
inline constexpr char resultAttrName[] = "graft.result";

/// Registers graft-buffer-signature, which gives each public function a buffer
/// for each tensor argument and then one for each result, and no results. The
/// body stays on tensors, and cannot write to a tensor argument's buffer.
void registerBufferSignaturePass();

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_BUFFERSIGNATURE_H
