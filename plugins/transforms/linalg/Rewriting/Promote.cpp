#include "Destinations/Contents.h"
#include "Rewriting/ExtraIterations.h"
#include "Rewriting/GpuMemory.h"
#include "graft/Analysis/Alias.h"
#include "graft/Analysis/Combiners.h"
#include "graft/Analysis/Hazards.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/TransformOps/Syntax.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/DeviceMappingInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

#include "Promote.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using linalg::LinalgPromotionOptions;

/// MLIR keeps an alignment in 32 bits.
constexpr int64_t maxAlignment = int64_t(1) << 31;

static Result<LinalgPromotionOptions>
readOptions(ops::PromoteOp step, LinalgOp op, const Target &target) {
  LinalgPromotionOptions options;
  GRAFT_TRY(Target::Ints numbers,
            target.readNamedInts("operands_to_promote",
                                 IntRange::below(op->getNumOperands())));
  if (!numbers.empty())
    options.setOperandsToPromote(numbers);
  options.setUseFullTileBuffers(llvm::to_vector(
      step.getUseFullTileBuffers().getAsValueRange<BoolAttr>()));
  options.useFullTileBuffersDefault = step.getUseFullTilesByDefault();
  options.useOriginalSubviewSize = step.getUseOriginalSubviewSize();
  options.useAlloca = step.getUseAlloca();
  if (target.findNamed("alignment")) {
    GRAFT_TRY(
        int64_t alignment,
        target.readNamedInt("alignment", {.min = 1, .max = maxAlignment}));
    if (!llvm::isPowerOf2_64(alignment))
      return target.refuse("expected an alignment that is a power of two, got ")
             << alignment;
    options.alignment = alignment;
  }
  if (Attribute space = step.getMemorySpaceAttr()) {
    GRAFT_CHECK(requireMemorySpace(space, target));
    options.memorySpace = space;
  }
  options.copyInFn = [loc = op.getLoc()](OpBuilder &builder, Value from,
                                         Value to) {
    linalg::CopyOp::create(builder, loc, from, to);
    return success();
  };
  if (ArrayAttr mapping = step.getMappingAttr())
    GRAFT_CHECK(readMemoryMapping(mapping, op, options, target));
  return options;
}

static bool isPromoted(OpOperand &operand,
                       const LinalgPromotionOptions &options) {
  return operand.get().getDefiningOp<memref::SubViewOp>() &&
         (!options.operandsToPromote ||
          options.operandsToPromote->contains(operand.getOperandNumber()));
}

/// Operands that are one value share the flag of the last of them.
static bool usesFullTile(OpOperand &operand,
                         const LinalgPromotionOptions &options) {
  bool isFull = false;
  for (OpOperand &other : operand.getOwner()->getOpOperands())
    if (other.get() == operand.get() && isPromoted(other, options)) {
      unsigned number = other.getOperandNumber();
      isFull = number < options.useFullTileBuffers->size()
                   ? options.useFullTileBuffers->test(number)
                   : options.useFullTileBuffersDefault;
    }
  return isFull && isPromoted(operand, options);
}

/// The default buffer is an array of bytes, with no gaps between elements.
static Outcome requireByteSize(Type type, const DataLayout &layout,
                               const Target &target) {
  auto vector = dyn_cast<VectorType>(type);
  bool isSized = type.isIntOrIndexOrFloat() ||
                 isa<ComplexType, DataLayoutTypeInterface>(type) ||
                 (vector && !vector.isScalable());
  if (!isSized || layout.getTypeSize(type) == 0 ||
      layout.getTypeSize(type) % layout.getTypeABIAlignment(type) != 0)
    return target.refuse("expected elements that pack into bytes, got ")
           << type;
  return Outcome::success();
}

/// A load or store in the body would bypass the local copy.
static Outcome requireNoDirectAccess(LinalgOp op, OpOperand &operand,
                                     const Target &target) {
  Value buffer = getUnderlyingBuffer(operand.get());
  Operation *access = nullptr;
  op.getBlock()->walk([&](Operation *inner) {
    bool isHarmless = isMemoryEffectFree(inner) ||
                      (op.isDpsInput(&operand) &&
                       hasSingleEffect<MemoryEffects::Read>(inner));
    for (Value used : inner->getOperands())
      if (!isHarmless && getUnderlyingBuffer(used) == buffer)
        access = inner;
  });
  if (access && target.checksMeaning())
    return target.refuse("expected a body that leaves promoted operand #")
           << operand.getOperandNumber() << " alone, got one with '"
           << access->getName() << "'";
  return Outcome::success();
}

/// The extent that a full tile has in place of a dynamic one that may be less.
static std::optional<int64_t>
getWidenedExtent(OpOperand &operand, unsigned dim,
                 const LinalgPromotionOptions &options) {
  if (!usesFullTile(operand, options) || options.useOriginalSubviewSize)
    return std::nullopt;
  auto subview = operand.get().getDefiningOp<memref::SubViewOp>();
  if (!subview.getType().isDynamicDim(dim))
    return std::nullopt;
  Value size = subview.getSizes()[subview.getType().getDynamicDimIndex(dim)];
  auto getBound = [&](presburger::BoundType kind) {
    return ValueBoundsConstraintSet::computeConstantBound(
        kind, size, /*stopCondition=*/nullptr, /*closedUB=*/true);
  };
  std::optional<int64_t> upper = getBound(presburger::BoundType::UB);
  std::optional<int64_t> lower = getBound(presburger::BoundType::LB);
  return upper == lower ? std::nullopt : upper;
}

/// Full tiles pad the op with zeros, along each loop whose extent they widen.
static Outcome requireNeutralFullTiles(LinalgOp op,
                                       const LinalgPromotionOptions &options,
                                       const Target &target) {
  struct Dimension {
    unsigned operand;
    AffineExpr index;
    std::optional<int64_t> widened;
  };
  SmallVector<Dimension> dimensions;
  SmallVector<Attribute> zeros;
  PaddedLoops loops = {op.getStaticLoopRanges(), {}};
  for (OpOperand &operand : op->getOpOperands()) {
    zeros.push_back(getZeroElement(getElementTypeOrSelf(operand.get())));
    for (auto [dim, index] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
      std::optional<int64_t> widened = getWidenedExtent(operand, dim, options);
      dimensions.push_back({operand.getOperandNumber(), index, widened});
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (loop && widened && !loops.isGrown(loop)) {
        loops.grown.push_back(loop.getPosition());
        loops.extents[loop.getPosition()] = *widened;
      }
    }
  }
  for (const Dimension &dimension : dimensions) {
    if (!loops.isGrown(dimension.index))
      continue;
    GRAFT_TRY(int64_t needed,
              getExtentNeededFor(dimension.index, loops, target));
    if (!dimension.widened || *dimension.widened < needed)
      return target.refuse("expected operand #")
             << dimension.operand << " to have a full tile of " << needed
             << " too, got one that may be smaller";
  }
  return requireNeutralPadding(op, loops, zeros, target);
}

/// MLIR does not copy in an init of a generic op whose body does not read it,
/// which loses the elements that the op does not write either.
static bool lacksCopyIn(LinalgOp op, OpOperand &init) {
  return isa<linalg::GenericOp>(op) && !isElementUsed(&init) &&
         !writesEveryElement(op, init);
}

static Outcome requirePromotable(LinalgOp op,
                                 const LinalgPromotionOptions &options,
                                 const Target &target) {
  if (failed(linalg::promoteSubviewsPrecondition(op, options)))
    return target.refuse(
        "expected a 'memref.subview' among the operands to promote, got none");
  GRAFT_CHECK(requireThreadsApart(op, options, target));
  DataLayout layout = DataLayout::closest(op);
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isPromoted(operand, options))
      continue;
    if (!options.allocationFn)
      GRAFT_CHECK(
          requireByteSize(getElementTypeOrSelf(operand.get()), layout, target));
    Type element = getElementTypeOrSelf(operand.get());
    if (usesFullTile(operand, options) &&
        !isa<IntegerType, FloatType, ComplexType>(element))
      return target.refuse("expected a full tile of integers, floats or "
                           "complex numbers, got one of ")
             << element;
    GRAFT_CHECK(requireNoDirectAccess(op, operand, target));
    GRAFT_CHECK(requireNoRaceOn(operand, options, target));
  }
  GRAFT_CHECK(requireNoProvableOverlap(op, target));
  return target.checksMeaning() ? requireNeutralFullTiles(op, options, target)
                                : Outcome::success();
}

Outcome ops::PromoteOp::applyToOne(TransformRewriter &rewriter, LinalgOp op,
                                   ResultList &results, Target &target) {
  if (!op.hasPureBufferSemantics())
    return target.refuse("expected an op on buffers, got one on tensors");
  GRAFT_TRY(LinalgPromotionOptions options, readOptions(*this, op, target));
  GRAFT_CHECK(requirePromotable(op, options, target));

  SmallVector<Value> partlyWritten;
  for (OpOperand &init : op.getDpsInitsMutable())
    if (lacksCopyIn(op, init))
      partlyWritten.push_back(init.get());
  options.copyOutFn = [&, copy = *options.copyInFn](OpBuilder &builder,
                                                    Value local, Value init) {
    if (llvm::is_contained(partlyWritten, init)) {
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPoint(op);
      if (failed(copy(builder, init, local)))
        return failure();
    }
    return copy(builder, local, init);
  };

  // MLIR sets the operands in place, which a Rollback does not undo.
  SmallVector<Value> operands(op->getOperands());
  Rollback rollback(rewriter);
  rewriter.startOpModification(op);
  if (failed(linalg::promoteSubViews(rewriter, op, options)) ||
      failed(rollback.verifyCreated()) ||
      failed(op->getName().verifyInvariants(op))) {
    op->setOperands(operands);
    rewriter.cancelOpModification(op);
    return rollback.refuse(target, getMapping()
                                       ? "promoted to buffers of static sizes"
                                       : "promoted");
  }
  rollback.commit();
  rewriter.finalizeOpModification(op);
  results.push_back(op.getOperation());
  return Outcome::success();
}
