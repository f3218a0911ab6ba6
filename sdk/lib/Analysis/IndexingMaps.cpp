#include "graft/Analysis/IndexingMaps.h"

#include "llvm/Support/CheckedArithmetic.h"

#include <numeric>

using namespace mlir;
using namespace graft;

LoopTiling LoopTiling::whole(int64_t extent) {
  return {.offsetUnit = 0, .lengthUnit = std::max<int64_t>(extent, 1)};
}

LoopTiling LoopTiling::every(int64_t size, int64_t extent) {
  bool isStatic = ShapedType::isStatic(extent);
  if (size == 0 || (isStatic && std::max<int64_t>(size, 1) >= extent))
    return whole(extent);
  if (ShapedType::isDynamic(size))
    return anywhere();
  return {.offsetUnit = size,
          .lengthUnit = isStatic ? std::gcd(size, extent) : 1};
}

bool graft::isIncreasingLinear(AffineExpr index) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  if (!binary)
    return !isa<AffineSymbolExpr>(index);
  if (index.getKind() == AffineExprKind::Add)
    return isIncreasingLinear(binary.getLHS()) &&
           isIncreasingLinear(binary.getRHS());
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return index.getKind() == AffineExprKind::Mul && factor &&
         factor.getValue() > 0 && isIncreasingLinear(binary.getLHS());
}

namespace {

/// An index that every piece shifts as a whole, and that is greatest at the
/// piece's last iteration.
struct Reach {
  /// Divides every shift.
  int64_t shiftUnit;
  /// The greatest value is `peak` plus a multiple of `peakUnit`.
  int64_t peak;
  int64_t peakUnit;
};

} // namespace

static std::optional<Reach> multiply(Reach reach, int64_t factor) {
  std::optional shiftUnit = llvm::checkedMul(reach.shiftUnit, factor);
  std::optional peak = llvm::checkedMul(reach.peak, factor);
  std::optional peakUnit = llvm::checkedMul(reach.peakUnit, factor);
  if (!shiftUnit || !peak || !peakUnit)
    return std::nullopt;
  return Reach{*shiftUnit, *peak, *peakUnit};
}

static std::optional<Reach> divide(Reach reach, AffineExprKind kind,
                                   int64_t divisor) {
  if (reach.shiftUnit % divisor != 0)
    return std::nullopt;
  if (kind != AffineExprKind::Mod)
    return Reach{reach.shiftUnit / divisor, 0, 1};
  // A remainder is greatest last only if the piece ends with a whole period.
  if (reach.peakUnit % divisor != 0 ||
      llvm::mod(reach.peak, divisor) != divisor - 1)
    return std::nullopt;
  return Reach{0, divisor - 1, 0};
}

static std::optional<Reach> getReach(AffineExpr index,
                                     ArrayRef<LoopTiling> cuts) {
  if (auto constant = dyn_cast<AffineConstantExpr>(index))
    return Reach{0, constant.getValue(), 0};
  if (auto loop = dyn_cast<AffineDimExpr>(index)) {
    LoopTiling cut = cuts[loop.getPosition()];
    return Reach{cut.offsetUnit, -1, cut.lengthUnit};
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  std::optional left = binary ? getReach(binary.getLHS(), cuts) : std::nullopt;
  if (!left)
    return std::nullopt;

  if (index.getKind() == AffineExprKind::Add) {
    std::optional right = getReach(binary.getRHS(), cuts);
    std::optional peak =
        right ? llvm::checkedAdd(left->peak, right->peak) : std::nullopt;
    if (!peak)
      return std::nullopt;
    return Reach{std::gcd(left->shiftUnit, right->shiftUnit), *peak,
                 std::gcd(left->peakUnit, right->peakUnit)};
  }
  auto constant = dyn_cast<AffineConstantExpr>(binary.getRHS());
  if (!constant || constant.getValue() <= 0)
    return std::nullopt;
  if (index.getKind() == AffineExprKind::Mul)
    return multiply(*left, constant.getValue());
  return divide(*left, index.getKind(), constant.getValue());
}

static bool canSliceAlong(AffineExpr index, ArrayRef<LoopTiling> cuts) {
  return isIncreasingLinear(index) || getReach(index, cuts).has_value();
}

static Outcome refuseMap(linalg::LinalgOp op, OpOperand &operand,
                         const Target &target, const Twine &expected) {
  return target.refuse("expected " + expected + ", got ")
         << AffineMapAttr::get(op.getMatchingIndexingMap(&operand))
         << " for operand #" << operand.getOperandNumber();
}

Outcome graft::requireSliceableMaps(linalg::LinalgOp op,
                                    ArrayRef<LoopTiling> cuts,
                                    const Target &target) {
  for (OpOperand &operand : op->getOpOperands())
    for (AffineExpr index : op.getMatchingIndexingMap(&operand).getResults())
      if (!canSliceAlong(index, cuts))
        return refuseMap(op, operand, target,
                         "indexing maps that slices can follow");
  return Outcome::success();
}

Outcome graft::requireProjectedPermutation(linalg::LinalgOp op,
                                           OpOperand &operand,
                                           const Target &target) {
  if (op.getMatchingIndexingMap(&operand).isProjectedPermutation())
    return Outcome::success();
  return refuseMap(op, operand, target, "each index to be a loop of its own");
}
