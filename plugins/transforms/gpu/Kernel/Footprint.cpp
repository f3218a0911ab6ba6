#include "Kernel/Footprint.h"

#include "Support/Divergence.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;
using namespace graft;

SmallVector<int64_t> graft::getReadExtents(vector::TransferReadOp read) {
  SmallVector<int64_t> extents(read.getIndices().size(), 1);
  for (auto [index, extent] : llvm::zip(read.getPermutationMap().getResults(),
                                        read.getVectorType().getShape()))
    if (auto dim = dyn_cast<AffineDimExpr>(index))
      extents[dim.getPosition()] = extent;
  return extents;
}

/// The first and last value of a thread id or of the loop's counter.
static std::optional<std::pair<int64_t, int64_t>>
getVaryingRange(Value value, scf::ForOp loop, ArrayRef<int64_t> block) {
  if (value == loop.getInductionVar()) {
    int64_t first = *getConstantIntValue(loop.getLowerBound());
    int64_t end = *getConstantIntValue(loop.getUpperBound());
    int64_t step = *getConstantIntValue(loop.getStep());
    return {{first, first + (end - 1 - first) / step * step}};
  }
  if (std::optional<gpu::Dimension> dimension = getThreadDimension(value))
    return {{0, block[llvm::to_underlying(*dimension)] - 1}};
  return std::nullopt;
}

/// Whether `expr` is a constant plus multiples of dims.
static bool isLinear(AffineExpr expr) {
  bool linear = expr.isPureAffine();
  expr.walk([&](AffineExpr part) {
    linear &=
        llvm::is_contained({AffineExprKind::Add, AffineExprKind::Mul,
                            AffineExprKind::DimId, AffineExprKind::Constant},
                           part.getKind());
  });
  return linear;
}

std::optional<Footprint> Footprint::of(vector::TransferReadOp read,
                                       scf::ForOp loop,
                                       ArrayRef<int64_t> block) {
  MLIRContext *context = read.getContext();
  auto launch = loop->getParentOfType<gpu::LaunchOp>();
  SmallVector<Value> operands = read.getIndices();
  AffineMap indices =
      AffineMap::getMultiDimIdentityMap(operands.size(), context);
  affine::fullyComposeAffineMapAndOperands(&indices, &operands);

  // What varies becomes a dim, and what the block shares becomes a symbol.
  Footprint box;
  box.read = read;
  SmallVector<AffineExpr> renamed;
  SmallVector<std::optional<int64_t>> firsts, lasts;
  for (Value operand : operands) {
    if (auto range = getVaryingRange(operand, loop, block)) {
      renamed.push_back(getAffineDimExpr(box.offsetOperands.size(), context));
      box.offsetOperands.push_back(operand);
      firsts.emplace_back(range->first);
      lasts.emplace_back(range->second);
    } else if (loop.isDefinedOutsideOfLoop(operand) &&
               isSameInBlock(operand, launch)) {
      renamed.push_back(
          getAffineSymbolExpr(box.originOperands.size(), context));
      box.originOperands.push_back(operand);
    } else {
      return std::nullopt;
    }
  }
  unsigned numDims = firsts.size(), numSymbols = box.originOperands.size();
  indices = indices.replaceDimsAndSymbols(
      ArrayRef(renamed).take_front(indices.getNumDims()),
      ArrayRef(renamed).drop_front(indices.getNumDims()), numDims, numSymbols);

  SmallVector<AffineExpr> zeros(numDims, getAffineConstantExpr(0, context));
  SmallVector<AffineExpr> origin, offsets;
  for (auto [index, extent] :
       llvm::zip(indices.getResults(), getReadExtents(read))) {
    AffineExpr shared = index.replaceDims(zeros);
    AffineExpr own = simplifyAffineExpr(index - shared, numDims, numSymbols);
    if (!isLinear(own))
      return std::nullopt;
    auto bound = [&](bool isUpper) {
      return getBoundForAffineExpr(own, numDims, 0, firsts, lasts, isUpper);
    };
    std::optional<int64_t> low = bound(false), high = bound(true);
    if (!low || !high)
      return std::nullopt;
    box.shape.push_back(*high - *low + extent);
    origin.push_back(shared + *low);
    offsets.push_back(own - *low);
  }
  box.origin = AffineMap::get(0, numSymbols, origin, context);
  box.offsets = AffineMap::get(numDims, 0, offsets, context);
  return box;
}
