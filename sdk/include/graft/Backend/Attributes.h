// What the stages of a config leave in the IR for later ones and for a back
// end.

#ifndef GRAFT_BACKEND_ATTRIBUTES_H
#define GRAFT_BACKEND_ATTRIBUTES_H

namespace mlir {
class Operation;
} // namespace mlir

namespace graft {

/// What structured.group_rows puts on each op of a group, a map from the
/// group's axes to the op's loops; and on its first op and its last.
inline constexpr char rowsAttrName[] = "graft.rows";
inline constexpr char groupStartAttrName[] = "graft.group_start";
inline constexpr char groupEndAttrName[] = "graft.group_end";

/// Marks an argument as the buffer that receives a result.
inline constexpr char resultAttrName[] = "graft.result";

/// Marks an argument as the buffer of a tensor, which is never written.
inline constexpr char readOnlyAttrName[] = "graft.readonly";

/// Marks a function whose callers may pass it one buffer twice, or a global.
/// The alias analysis then assumes nothing of its arguments.
inline constexpr char mayAliasAttrName[] = "graft.may_alias";

/// Marks a cf.assert of graft-check-extents, whose failure is the caller's
/// mistake in the extents.
inline constexpr char extentsAttrName[] = "graft.extents";

/// What graft-prepare-llvm records on a public function, since LLVM's types do
/// not say it: a dictionary of `name`, `type`, and the `arguments`' attributes.
inline constexpr char interfaceAttrName[] = "graft.interface";

/// What graft-prepare-llvm makes of a cf.assert: a call of this function with
/// the condition and the Status to return if it is false. The call holds the
/// message.
inline constexpr char assertFunctionName[] = "graft.assert";
inline constexpr char messageAttrName[] = "graft.message";

/// Marks `loop` so that LLVM and ptxas do not unroll it.
void forbidUnrolling(mlir::Operation *loop);

} // namespace graft

#endif // GRAFT_BACKEND_ATTRIBUTES_H
