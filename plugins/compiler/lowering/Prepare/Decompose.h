// What graft-decompose tells later passes.

#ifndef GRAFT_LOWERING_PREPARE_DECOMPOSE_H
#define GRAFT_LOWERING_PREPARE_DECOMPOSE_H

namespace graft {

/// Marks an scf.for whose iterations are independent.
inline constexpr char parallelAttrName[] = "graft.parallel";

} // namespace graft

#endif // GRAFT_LOWERING_PREPARE_DECOMPOSE_H
