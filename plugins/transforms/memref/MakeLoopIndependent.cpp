#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/InvariantBounds.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "MakeLoopIndependent.ops.inc"

using namespace mlir;
using namespace graft;

/// Whether the users of `buffer` and of its subviews work with longer rows.
static bool takesAnyStrides(Value buffer) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    // MLIR guesses which of several unit dimensions a subview drops.
    if (auto view = dyn_cast<memref::SubViewOp>(user))
      return (view.getType().getRank() == view.getSourceType().getRank() ||
              !llvm::is_contained(view.getType().getShape(), 1)) &&
             takesAnyStrides(view);
    if (user->getAttrOfType<IntegerAttr>("alignment"))
      return false;
    if (isa<memref::StoreOp, affine::AffineStoreOp>(user))
      return user->getOperand(0) != buffer;
    return isa<memref::LoadOp, memref::DimOp, memref::CopyOp,
               memref::AtomicRMWOp, affine::AffineLoadOp, linalg::LinalgOp,
               VectorTransferOpInterface, vector::LoadOp, vector::StoreOp>(
        user);
  });
}

static void retypeSubviews(RewriterBase &rewriter, Value buffer) {
  for (Operation *user : buffer.getUsers()) {
    auto view = dyn_cast<memref::SubViewOp>(user);
    if (!view)
      continue;
    MemRefType type = memref::SubViewOp::inferRankReducedResultType(
        view.getType().getShape(), view.getSourceType(),
        view.getStaticOffsets(), view.getStaticSizes(),
        view.getStaticStrides());
    rewriter.modifyOpInPlace(view, [&] { view.getResult().setType(type); });
    retypeSubviews(rewriter, view);
  }
}

/// The first elements of `larger`, as a buffer of the type of `alloca`.
static Value buildDenseView(OpBuilder &builder, Value larger,
                            memref::AllocaOp alloca) {
  SmallVector<OpFoldResult> sizes = alloca.getMixedSizes();
  SmallVector<OpFoldResult> strides(sizes.size(), builder.getIndexAttr(1));
  AffineExpr stride, size;
  bindSymbols(builder.getContext(), stride, size);
  Location loc = alloca.getLoc();
  bool isAffine = llvm::none_of(alloca.getDynamicSizes(), hasRunTimeDivision);
  for (size_t dim = sizes.size() - 1; dim > 0; --dim) {
    if (isAffine ||
        (isa<Attribute>(strides[dim]) && isa<Attribute>(sizes[dim])))
      strides[dim - 1] = affine::makeComposedFoldedAffineApply(
          builder, loc, stride * size, {strides[dim], sizes[dim]});
    else
      strides[dim - 1] =
          arith::MulIOp::create(
              builder, loc,
              getValueOrCreateConstantIndexOp(builder, loc, strides[dim]),
              getValueOrCreateConstantIndexOp(builder, loc, sizes[dim]))
              .getResult();
  }
  return memref::ReinterpretCastOp::create(builder, loc, alloca.getType(),
                                           larger, builder.getIndexAttr(0),
                                           sizes, strides);
}

Outcome ops::MakeAllocaLoopIndependentOp::applyToOne(
    TransformRewriter &rewriter, memref::AllocaOp alloca, ResultList &results,
    Target &target) {
  GRAFT_TRY(int64_t numLoops,
            target.readNamedInt("num_loops", IntRange::nonNegative()));
  Rollback rollback(rewriter);
  SmallVector<OpFoldResult> sizes = alloca.getMixedSizes();
  GRAFT_TRY(Target::Sizes bounds,
            buildInvariantBounds(rewriter, sizes, numLoops, target));
  if (bounds == sizes) {
    results.push_back(alloca);
    return Outcome::success();
  }
  MemRefType type = alloca.getType();
  if (!type.getLayout().isIdentity())
    return target.refuse("expected a buffer with no layout, got ") << type;
  auto [shape, dynamicSizes] = decomposeMixedValues(bounds);
  GRAFT_CHECK(requireCountableSize(shape, type.getElementType(), target));
  rollback.commit();

  Value larger = memref::AllocaOp::create(
      rewriter, alloca.getLoc(), MemRefType::Builder(type).setShape(shape),
      dynamicSizes, alloca.getAlignmentAttr());
  // A subview must start at an element.
  bool isStrided = !llvm::is_contained(shape, 0) && takesAnyStrides(alloca);
  Value view;
  if (isStrided)
    view = memref::SubViewOp::create(
        rewriter, alloca.getLoc(), larger,
        Target::Sizes(sizes.size(), rewriter.getIndexAttr(0)), sizes,
        Target::Sizes(sizes.size(), rewriter.getIndexAttr(1)));
  else
    view = buildDenseView(rewriter, larger, alloca);
  rewriter.replaceOp(alloca, view);
  if (isStrided)
    retypeSubviews(rewriter, view);
  results.push_back(view.getDefiningOp());
  return Outcome::success();
}
