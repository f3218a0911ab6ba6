#include "graft/Analysis/Speculation.h"

#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Bounds.h"
#include "graft/Analysis/Hazards.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;

/// Whether the analysis of bounds, which computes in 64 bits, can take `index`.
static bool isModerate(OpFoldResult index) {
  return llvm::isInt<48>(getConstantIntValue(index).value_or(0));
}

bool graft::isNonNegative(OpFoldResult index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant >= 0;
  OpFoldResult zero = Builder(index.getContext()).getIndexAttr(0);
  return isProvable(index, Bounds::GE, zero);
}

/// Whether `count` elements from `first`, `stride` apart, lie within dimension
/// `dim` of `shaped`.
static bool isWithinExtent(Value shaped, int64_t dim, OpFoldResult first,
                           OpFoldResult count, int64_t stride = 1) {
  if (!isModerate(first) || !isModerate(count) || !llvm::isUInt<15>(stride) ||
      !isNonNegative(first) || !isNonNegative(count))
    return false;
  AffineExpr start, length;
  bindSymbols(shaped.getContext(), start, length);
  Bounds::Variable last(AffineMap::get(0, 2, start + (length - 1) * stride),
                        ArrayRef<Bounds::Variable>{first, count});
  return isProvable(last, Bounds::LT, Bounds::Variable(shaped, dim));
}

static bool isWithinExtent(Value shaped, int64_t dim, Value first,
                           int64_t count) {
  return isWithinExtent(shaped, dim, getAsOpFoldResult(first),
                        Builder(shaped.getContext()).getIndexAttr(count));
}

static bool hasElement(Value tensor, ValueRange indices) {
  return llvm::all_of(llvm::seq(indices.size()), [&](size_t dim) {
    return isWithinExtent(tensor, dim, indices[dim], 1);
  });
}

static bool hasSlice(Value tensor, OffsetSizeAndStrideOpInterface slice) {
  SmallVector<OpFoldResult> offsets = slice.getMixedOffsets(),
                            sizes = slice.getMixedSizes();
  return llvm::all_of(llvm::seq(offsets.size()), [&](size_t dim) {
    return isWithinExtent(tensor, dim, offsets[dim], sizes[dim],
                          slice.getStaticStrides()[dim]);
  });
}

/// The dimensions of the tensor or buffer whose end `transfer` checks for.
static llvm::SmallBitVector getCheckedDims(VectorTransferOpInterface transfer) {
  llvm::SmallBitVector checked(transfer.getShapedType().getRank());
  for (auto [lane, result] :
       llvm::enumerate(transfer.getPermutationMap().getResults()))
    if (auto dim = dyn_cast<AffineDimExpr>(result))
      checked[dim.getPosition()] = !transfer.isDimInBounds(lane);
  return checked;
}

static bool fitsInDim(VectorTransferOpInterface transfer, unsigned dim) {
  return !transfer.getVectorType().isScalable() &&
         isWithinExtent(transfer.getBase(), dim, transfer.getIndices()[dim],
                        transfer.getTransferChunkAccessed()[dim]);
}

bool graft::hasNoLaneOutOfBounds(VectorTransferOpInterface transfer) {
  llvm::SmallBitVector checked = getCheckedDims(transfer);
  return llvm::all_of(checked.set_bits(),
                      [&](unsigned dim) { return fitsInDim(transfer, dim); });
}

static bool staysInside(VectorTransferOpInterface transfer) {
  llvm::SmallBitVector checked = getCheckedDims(transfer);
  return llvm::all_of(llvm::seq(checked.size()), [&](unsigned dim) {
    return checked[dim] ? isNonNegative(transfer.getIndices()[dim])
                        : fitsInDim(transfer, dim);
  });
}

/// Whether the maps and sets of an affine op divide by constants only.
static bool hasSafeMaps(Operation *op) {
  return llvm::all_of(op->getAttrs(), [](NamedAttribute attribute) {
    if (auto map = dyn_cast<AffineMapAttr>(attribute.getValue()))
      return dividesByConstantsOnly(map.getValue().getResults());
    auto set = dyn_cast<IntegerSetAttr>(attribute.getValue());
    return !set || dividesByConstantsOnly(set.getValue().getConstraints());
  });
}

/// Whether the amounts of `pad` are not negative, and give its static extents.
static bool hasFittingAmounts(tensor::PadOp pad) {
  AffineExpr x, y, z;
  bindSymbols(pad.getContext(), x, y, z);
  for (auto [dim, extent, low, high] :
       llvm::enumerate(pad.getResultType().getShape(), pad.getMixedLowPad(),
                       pad.getMixedHighPad())) {
    if (!isModerate(low) || !isModerate(high) || !isNonNegative(low) ||
        !isNonNegative(high))
      return false;
    Bounds::Variable sum(
        AffineMap::get(0, 3, x + y + z),
        ArrayRef<Bounds::Variable>{low, high, {pad.getSource(), int64_t(dim)}});
    if (ShapedType::isStatic(extent) &&
        !isProvable(sum, Bounds::EQ,
                    getAsIndexOpFoldResult(pad.getContext(), extent)))
      return false;
  }
  return true;
}

/// Whether the verifier has compared all extents that `op` relies on.
static bool hasStaticTensorsOnly(Operation *op) {
  auto isStatic = [](Type type) {
    return !isa<TensorType>(type) || cast<TensorType>(type).hasStaticShape();
  };
  return llvm::all_of(op->getOperandTypes(), isStatic) &&
         llvm::all_of(op->getResultTypes(), isStatic);
}

static bool isSafeItself(Operation *op) {
  if (OpOperand *divisor = getTrappingOperand(op))
    return isSafeDivisor(divisor->get());
  if (llvm::is_contained(
          {"llvm.sdiv", "llvm.udiv", "llvm.srem", "llvm.urem", "tosa.intdiv"},
          op->getName().getStringRef()))
    return isSafeDivisor(op->getOperand(1));
  if (AffineMap map = getAppliedMap(op))
    return dividesByConstantsOnly(map.getResults());
  if (isa_and_present<affine::AffineDialect>(op->getDialect()) &&
      !hasSafeMaps(op))
    return false;
  // Branches between blocks may go round for ever.
  if (llvm::any_of(op->getRegions(), [](Region &region) {
        return llvm::hasNItemsOrMore(region, 2);
      }))
    return false;
  return TypeSwitch<Operation *, bool>(op)
      .Case([](scf::ForOp loop) {
        return getConstantIntValue(loop.getStep()) > 0;
      })
      .Case<tensor::PadOp>(hasFittingAmounts)
      .Case([](affine::AffineDelinearizeIndexOp split) {
        return llvm::all_of(split.getDynamicBasis(), isSafeDivisor);
      })
      .Case([](tensor::ExtractOp extract) {
        return hasElement(extract.getTensor(), extract.getIndices());
      })
      .Case([](tensor::InsertOp insert) {
        return hasElement(insert.getDest(), insert.getIndices());
      })
      .Case([](tensor::ExtractSliceOp slice) {
        return hasSlice(slice.getSource(), slice);
      })
      .Case<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(
          [](auto slice) { return hasSlice(slice.getDest(), slice); })
      .Case<VectorTransferOpInterface>(staysInside)
      .Case([](tensor::CastOp cast) {
        return tensor::preservesStaticInformation(cast.getType(),
                                                  cast.getSource().getType());
      })
      .Case<tensor::GatherOp, tensor::ScatterOp, vector::GatherOp,
            vector::ScatterOp, scf::WhileOp>([](auto) { return false; })
      .Case<tensor::DimOp, tensor::RankOp, tensor::EmptyOp,
            tensor::CollapseShapeOp>([](auto) { return true; })
      .Default(hasStaticTensorsOnly);
}

bool graft::mayTrap(Operation *op) {
  auto check = [](Operation *nested) {
    bool isSafe = isSafeItself(nested) &&
                  (isa<VectorTransferOpInterface>(nested) ||
                   nested->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
                   isMemoryEffectFree(nested));
    return isSafe ? WalkResult::advance() : WalkResult::interrupt();
  };
  return op->walk(check).wasInterrupted();
}

static bool isBelow(OpFoldResult lower, OpFoldResult upper, bool isUnsigned) {
  auto from = getConstantAPIntValue(lower), to = getConstantAPIntValue(upper);
  if (from && to)
    return isUnsigned ? from->first.ult(to->first) : from->first.slt(to->first);
  auto dynamic = cast<Value>(from ? upper : lower);
  return !isUnsigned && dynamic.getType().isIndex() && isModerate(lower) &&
         isModerate(upper) && isProvable(lower, Bounds::LT, upper);
}

bool graft::isKnownToIterate(LoopLikeOpInterface loop) {
  auto lowers = loop.getLoopLowerBounds(), uppers = loop.getLoopUpperBounds();
  auto counted = dyn_cast<scf::ForOp>(*loop);
  bool isUnsigned = counted && counted.getUnsignedCmp();
  return lowers && uppers &&
         llvm::all_of(llvm::zip(*lowers, *uppers), [&](auto bounds) {
           return isBelow(std::get<0>(bounds), std::get<1>(bounds), isUnsigned);
         });
}

std::optional<uint64_t> graft::getExactTripCount(LoopLikeOpInterface loop) {
  auto counted = dyn_cast<scf::ForOp>(*loop);
  APInt lower, upper, step;
  if (!counted ||
      !matchPattern(counted.getLowerBound(), m_ConstantInt(&lower)) ||
      !matchPattern(counted.getUpperBound(), m_ConstantInt(&upper)) ||
      !matchPattern(counted.getStep(), m_ConstantInt(&step))) {
    std::optional<APInt> trips = loop.getStaticTripCount();
    return trips ? std::optional(trips->getLimitedValue()) : std::nullopt;
  }
  bool isUnsigned = counted.getUnsignedCmp();
  if (isUnsigned ? upper.ule(lower) : upper.sle(lower))
    return 0;
  if (isUnsigned ? step.isZero() : step.isNonPositive())
    return std::nullopt;
  // The range is exact as an unsigned number.
  return llvm::APIntOps::RoundingUDiv(upper - lower, step, APInt::Rounding::UP)
      .getLimitedValue();
}
