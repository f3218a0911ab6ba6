#include "Retyping.h"

#include "BufferUses.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;

Outcome graft::refuseUse(const Target &target, Operation *user,
                         const Twine &message) {
  Outcome refusal = target.refuse(message);
  refusal.attachNote(user->getLoc()) << "the use";
  return refusal;
}

/// `type` with `strides` and a dynamic offset.
static Type withStrides(MemRefType type, ArrayRef<int64_t> strides) {
  return MemRefType(MemRefType::Builder(type).setLayout(StridedLayoutAttr::get(
      type.getContext(), ShapedType::kDynamic, strides)));
}

/// The type of `view` on a `source` with a dynamic offset; null if it has none.
/// `keepsStrides` says that the source has the strides that it had.
static Type inferViewType(Operation *view, Type source, bool keepsStrides) {
  Type old = view->getResult(0).getType();
  if (isa<memref::CastOp, memref::MemorySpaceCastOp>(view)) {
    auto ranked = dyn_cast<MemRefType>(old);
    if (!keepsStrides || (ranked && !ranked.isStrided()))
      return nullptr;
    if (!ranked)
      return old;
    MemRefType model =
        isa<memref::CastOp>(view) ? ranked : cast<MemRefType>(source);
    return withStrides(ranked, model.getStridesAndOffset().first);
  }

  auto type = dyn_cast<MemRefType>(source);
  if (!type)
    return nullptr;
  return TypeSwitch<Operation *, Type>(view)
      .Case([&](memref::AssumeAlignmentOp) { return type; })
      .Case([&](memref::SubViewOp op) {
        return memref::SubViewOp::inferRankReducedResultType(
            op.getType().getShape(), type, op.getStaticOffsets(),
            op.getStaticSizes(), op.getStaticStrides());
      })
      .Case([&](memref::ExpandShapeOp op) {
        return memref::ExpandShapeOp::computeExpandedType(
                   type, op.getType().getShape(), op.getReassociationIndices())
            .value_or(nullptr);
      })
      .Case([&](memref::CollapseShapeOp op) -> Type {
        if (!keepsStrides)
          return nullptr;
        return memref::CollapseShapeOp::computeCollapsedType(
            type, op.getReassociationIndices());
      })
      .Case([&](memref::TransposeOp op) {
        return withStrides(op.getType(), applyPermutationMap<int64_t>(
                                             op.getPermutation(),
                                             type.getStridesAndOffset().first));
      })
      .Default([](Operation *) { return nullptr; });
}

/// Whether each of a row of buffers of `type` is as aligned as `user` assumes.
static bool keepsAlignment(Operation *user, MemRefType type) {
  auto alignment = user->getAttrOfType<IntegerAttr>("alignment");
  if (!alignment || alignment.getInt() <= 1)
    return true;
  if (!type.getElementType().isIntOrIndexOrFloat())
    return false;
  uint64_t bytes = DataLayout::closest(user).getTypeSize(type.getElementType());
  for (int64_t size : type.getShape())
    bytes *= ShapedType::isDynamic(size) ? 1 : size;
  return bytes % alignment.getInt() == 0;
}

Result<ViewTypes> graft::retypeViews(memref::AllocOp alloc, MemRefType moved,
                                     const Target &target) {
  auto refuse = [&](Operation *user) {
    return refuseUse(target, user,
                     "expected uses that work at any offset into a buffer, "
                     "got '" +
                         user->getName().getStringRef() + "'");
  };
  BufferUses uses(alloc);
  if (!uses.escapes.empty())
    return refuse(uses.escapes.front()->getOwner());

  ViewTypes types = {{alloc, moved}};
  for (size_t next = 0; next < types.size(); ++next) {
    auto [value, type] = types[next];
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      if (!keepsAlignment(user, alloc.getType()))
        return refuseUse(target, user,
                         "expected a size that is a multiple of the alignment "
                         "that a use relies on, got ")
               << alloc.getType();
      if (makesView(use)) {
        Type view =
            inferViewType(user, type, alloc.getType().getLayout().isIdentity());
        if (!view)
          return refuse(user);
        types.emplace_back(user->getResult(0), view);
      } else if (hasEffect<MemoryEffects::Free>(user, value)) {
        if (value != alloc)
          return refuse(user);
      } else if (!isa<MemoryEffectOpInterface>(user) &&
                 type != value.getType()) {
        return refuse(user);
      }
    }
  }
  types.erase(types.begin());
  return types;
}
