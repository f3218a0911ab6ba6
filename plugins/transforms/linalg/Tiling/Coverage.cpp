#include "Tiling/Coverage.h"

#include "Tiling/IndexFacts.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace graft;

namespace {

/// What stands in for the numbers that are known only at run time.
struct Sample {
  int64_t size = 5;
  int64_t extent = 23;
  /// Whether a static extent of the tensor takes the place of `extent`.
  bool followsTensor = true;
};

/// One dimension of a loop.
struct Counter {
  LoopLikeOpInterface loop;
  Value value;
  OpFoldResult first, end, step;
};

/// Computes the indices in a nest's body, along one dimension of a tensor.
class Evaluator {
public:
  using Number = std::optional<int64_t>;

  Evaluator(ArrayRef<Counter> counters, Sample sample, int64_t staticExtent)
      : counters(counters), sampleSize(sample.size),
        sampleExtent(sample.followsTensor && ShapedType::isStatic(staticExtent)
                         ? staticExtent
                         : sample.extent) {}

  Number evaluate(OpFoldResult index, unsigned depth = 0);
  Number evaluateExtent(Value tensor, int64_t dimension, unsigned depth = 0);

  /// The one counter of the nest that the indices have asked for, if any.
  const Counter *counter = nullptr;
  /// The number of steps that this counter has taken.
  int64_t iteration = 0;

private:
  Number evaluate(AffineExpr expr, Operation *op, unsigned depth);

  /// Outermost first.
  ArrayRef<Counter> counters;
  int64_t sampleSize, sampleExtent;
  /// What each run-time size adds to the sample, so that no two seem equal.
  llvm::SmallDenseMap<Value, int64_t> excess;
};

} // namespace

Evaluator::Number Evaluator::evaluate(AffineExpr expr, Operation *op,
                                      unsigned depth) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return evaluate(getLeafOperand(op, expr), depth + 1);
  Number left = evaluate(binary.getLHS(), op, depth);
  Number right = left ? evaluate(binary.getRHS(), op, depth) : left;
  if (!right)
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Add)
    return llvm::checkedAdd(*left, *right);
  if (expr.getKind() == AffineExprKind::Mul)
    return llvm::checkedMul(*left, *right);
  if (*right <= 0)
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Mod)
    return llvm::mod(*left, *right);
  return expr.getKind() == AffineExprKind::FloorDiv
             ? llvm::divideFloorSigned(*left, *right)
             : llvm::divideCeilSigned(*left, *right);
}

Evaluator::Number Evaluator::evaluate(OpFoldResult index, unsigned depth) {
  if (Number constant = getConstantIntValue(index))
    return constant;
  if (depth > maxIndexDepth)
    return std::nullopt;
  auto value = cast<Value>(index);
  if (auto progression = getProgression(value)) {
    Number first = evaluate(progression->first, depth + 1);
    const Counter *own = llvm::find_if(
        counters, [&](const Counter &other) { return other.value == value; });
    if (!first || own == counters.end())
      return first;
    Number step = evaluate(progression->second, depth + 1);
    if (!step || (counter && counter != own))
      return std::nullopt;
    counter = own;
    return llvm::checkedMulAdd(iteration, *step, *first);
  }

  Operation *op = value.getDefiningOp();
  if (AffineMap formula = getFormula(op)) {
    SmallVector<int64_t> candidates;
    for (AffineExpr expr : formula.getResults()) {
      Number candidate = evaluate(expr, op, depth);
      if (!candidate)
        return std::nullopt;
      candidates.push_back(*candidate);
    }
    return isa<affine::AffineMaxOp>(op) ? *llvm::max_element(candidates)
                                        : *llvm::min_element(candidates);
  }
  if (auto dim = dyn_cast_if_present<tensor::DimOp>(op);
      dim && dim.getConstantIndex())
    return evaluateExtent(dim.getSource(), *dim.getConstantIndex(), depth + 1);
  if (!counters.empty() && isDefinedIn(counters.front().loop, value))
    return std::nullopt;
  bool isExtent =
      llvm::any_of(value.getUsers(), llvm::IsaPred<tensor::EmptyOp>);
  if (isExtent)
    return sampleExtent;
  return sampleSize + excess.try_emplace(value, excess.size()).first->second;
}

Evaluator::Number Evaluator::evaluateExtent(Value tensor, int64_t dimension,
                                            unsigned depth) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type || dimension < 0 || dimension >= type.getRank())
    return std::nullopt;
  if (!type.isDynamicDim(dimension))
    return type.getDimSize(dimension);
  while (auto writer = tensor.getDefiningOp<DestinationStyleOpInterface>())
    tensor = writer.getTiedOpOperand(cast<OpResult>(tensor))->get();
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return evaluate(empty.getMixedSizes()[dimension], depth + 1);
  if (auto slice = tensor.getDefiningOp<tensor::ExtractSliceOp>();
      slice && slice.getSourceType().getRank() == type.getRank())
    return evaluate(slice.getMixedSizes()[dimension], depth + 1);
  return sampleExtent;
}

/// The number of the last iteration of the evaluator's counter.
static std::optional<int64_t> findLastIteration(Evaluator &evaluator) {
  std::optional first = evaluator.evaluate(evaluator.counter->first);
  std::optional end = evaluator.evaluate(evaluator.counter->end);
  std::optional step = evaluator.evaluate(evaluator.counter->step);
  std::optional range =
      first && end ? llvm::checkedSub(*end, *first) : std::nullopt;
  if (range <= 0 || step <= 0)
    return std::nullopt;
  return (*range - 1) / *step;
}

/// Whether the piece of the last iteration is found to end before `extent`.
static bool endsEarly(Evaluator &evaluator, OpFoldResult offset,
                      OpFoldResult size, int64_t extent) {
  // This shows which counter the offset follows.
  evaluator.evaluate(offset);
  if (evaluator.counter) {
    std::optional last = findLastIteration(evaluator);
    if (!last)
      return false;
    evaluator.iteration = *last;
  }
  std::optional start = evaluator.evaluate(offset);
  std::optional length = evaluator.evaluate(size);
  return start && length &&
         llvm::checkedAdd(*start, *length).value_or(extent) < extent;
}

/// Whether the pieces at `offset` of `size` follow one another from 0 to
/// `extent`, as the evaluator's counter runs.
static bool isSeamless(Evaluator &evaluator, OpFoldResult offset,
                       OpFoldResult size, int64_t extent) {
  constexpr int64_t maxIterations = 1 << 20;
  int64_t reach = 0;
  for (;; ++evaluator.iteration) {
    // After that many, the pieces are taken to keep their pace up to the last.
    if (evaluator.iteration == maxIterations) {
      std::optional last = findLastIteration(evaluator);
      if (!last || reach % maxIterations != 0)
        return false;
      evaluator.iteration = std::max(*last, maxIterations);
      if (llvm::MulOverflow(reach / maxIterations, evaluator.iteration, reach))
        return false;
    }
    std::optional start = evaluator.evaluate(offset);
    std::optional length = evaluator.evaluate(size);
    if (!start || !length)
      return false;
    if (evaluator.counter) {
      std::optional count = evaluator.evaluate(evaluator.counter->value);
      std::optional end = evaluator.evaluate(evaluator.counter->end);
      if (!count || !end || *count >= *end)
        return count && end && reach >= extent;
    }
    if (*length > 0 && (*start != reach || *length > extent - reach))
      return false;
    reach += std::max<int64_t>(*length, 0);
    if (!evaluator.counter)
      return reach >= extent;
  }
}

static SmallVector<Counter> listCounters(ArrayRef<LoopLikeOpInterface> nest) {
  SmallVector<Counter> counters;
  for (LoopLikeOpInterface loop : nest) {
    auto values = loop.getLoopInductionVars();
    auto firsts = loop.getLoopLowerBounds(), ends = loop.getLoopUpperBounds();
    auto steps = loop.getLoopSteps();
    for (size_t i : llvm::seq(values->size()))
      counters.push_back(
          {loop, (*values)[i], (*firsts)[i], (*ends)[i], (*steps)[i]});
  }
  return counters;
}

/// Whether the slices stop short of an extent too large to step through.
static bool isCapped(ArrayRef<Counter> counters,
                     OffsetSizeAndStrideOpInterface slice, Value tensor) {
  for (auto [dimension, staticExtent, offset, size] :
       llvm::enumerate(cast<ShapedType>(tensor.getType()).getShape(),
                       slice.getMixedOffsets(), slice.getMixedSizes())) {
    Evaluator evaluator(counters, {331, int64_t(1) << 40}, staticExtent);
    std::optional extent = evaluator.evaluateExtent(tensor, dimension);
    if (extent && endsEarly(evaluator, offset, size, *extent))
      return true;
  }
  return false;
}

static Coverage getCoverageFor(Sample sample, ArrayRef<Counter> counters,
                               OffsetSizeAndStrideOpInterface slice,
                               Value tensor) {
  SmallPtrSet<const Counter *, 4> used;
  for (auto [dimension, staticExtent, offset, size] :
       llvm::enumerate(cast<ShapedType>(tensor.getType()).getShape(),
                       slice.getMixedOffsets(), slice.getMixedSizes())) {
    Evaluator evaluator(counters, sample, staticExtent);
    std::optional extent = evaluator.evaluateExtent(tensor, dimension);
    if (!extent || *extent < 0 ||
        !isSeamless(evaluator, offset, size, *extent) ||
        (evaluator.counter && !used.insert(evaluator.counter).second))
      return Coverage::Unknown;
  }

  // Any other counter repeats the slices, or skips them all.
  Coverage coverage = Coverage::Once;
  for (const Counter &counter : counters) {
    std::optional last = getConstantIntValue(counter.end);
    bool runsOnce = isZeroInteger(counter.first) && last > 0 &&
                    last <= getConstantIntValue(counter.step).value_or(1);
    if (used.contains(&counter) || runsOnce)
      continue;
    if (!isKnownToIterate(counter.loop))
      return Coverage::Unknown;
    coverage = Coverage::Repeated;
  }
  return coverage;
}

/// The coverage that all samples agree on.
static Coverage sampleCoverage(ArrayRef<LoopLikeOpInterface> nest,
                               OffsetSizeAndStrideOpInterface slice,
                               Value tensor, bool followsTensor) {
  SmallVector<Counter> counters = listCounters(nest);
  if (!llvm::all_of(slice.getMixedStrides(), isOneInteger) ||
      isCapped(counters, slice, tensor))
    return Coverage::Unknown;
  Coverage coverage = getCoverageFor({}, counters, slice, tensor);
  for (Sample sample :
       {Sample{1, 2, followsTensor}, Sample{331, 1009, followsTensor}})
    if (getCoverageFor(sample, counters, slice, tensor) != coverage)
      return Coverage::Unknown;
  return coverage;
}

bool graft::partitions(scf::ForallOp loop, OffsetSizeAndStrideOpInterface slice,
                       Value tensor) {
  return sampleCoverage(cast<LoopLikeOpInterface>(*loop), slice, tensor,
                        /*followsTensor=*/true) == Coverage::Once;
}

Coverage graft::getCoverage(ArrayRef<LoopLikeOpInterface> nest,
                            OffsetSizeAndStrideOpInterface slice,
                            Value tensor) {
  return sampleCoverage(nest, slice, tensor, /*followsTensor=*/false);
}
