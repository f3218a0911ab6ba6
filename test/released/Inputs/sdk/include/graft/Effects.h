// Traits that say what an op does to its first operand and to the payload. With
// each, the op reads its other operands and produces its results.

#ifndef GRAFT_EFFECTS_H
#define GRAFT_EFFECTS_H

#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace graft {

using EffectList = llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance>;

namespace detail {
void getEffects(mlir::Operation *op, EffectList &effects, bool consumesTarget,
                bool modifiesPayload);
} // namespace detail

/// The op may erase or replace its targets, so their handle is spent.
template <typename OpT>
struct ConsumesTarget : mlir::OpTrait::TraitBase<OpT, ConsumesTarget> {
  void getEffects(EffectList &effects) {
    detail::getEffects(this->getOperation(), effects, true, true);
  }
};

/// The op changes the payload, but its targets and their handle stay valid.
template <typename OpT>
struct ModifiesTarget : mlir::OpTrait::TraitBase<OpT, ModifiesTarget> {
  void getEffects(EffectList &effects) {
    detail::getEffects(this->getOperation(), effects, false, true);
  }
};

/// The op only looks at the payload.
template <typename OpT>
struct ReadsTarget : mlir::OpTrait::TraitBase<OpT, ReadsTarget> {
  void getEffects(EffectList &effects) {
    detail::getEffects(this->getOperation(), effects, false, false);
  }
};

} // namespace graft

#endif // GRAFT_EFFECTS_H
