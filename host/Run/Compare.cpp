#include "Run/Compare.h"

#include "Run/Elements.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace graft;

static double getToleranceOf(FloatType type) {
  unsigned precision = type.getFPMantissaWidth();
  if (precision >= 53)
    return 1e-10;
  if (precision >= 24)
    return 2e-4;
  if (precision >= 11)
    return 1e-2;
  return precision >= 8 ? 5e-2 : 0.25;
}

/// Whether `op` only moves numbers about, or holds the ops that compute them.
static bool computesNothing(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() ||
      llvm::any_of(op->getRegions(),
                   [](Region &region) { return !region.empty(); }))
    return true;
  return !isa<memref::AtomicRMWOp>(op) &&
         llvm::is_contained({"tensor", "memref", "bufferization", "func"},
                            op->getName().getDialectNamespace());
}

double graft::getTolerance(Operation *payload) {
  double tolerance = 0;
  payload->walk([&](Operation *op) {
    if (computesNothing(op))
      return;
    // On buffers, what an op computes is in its inits.
    auto writer = dyn_cast<DestinationStyleOpInterface>(op);
    for (Value result : writer ? ValueRange(writer.getDpsInits())
                               : ValueRange(op->getResults()))
      if (auto type = dyn_cast<FloatType>(getElementTypeOrSelf(result)))
        tolerance = std::max(tolerance, getToleranceOf(type));
  });
  return tolerance;
}

bool graft::hasFiniteElement(const Array &array) {
  if (!isa<FloatType>(array.getElementType()))
    return array.getNumElements() != 0;
  return llvm::any_of(readFloats(array),
                      [](double value) { return std::isfinite(value); });
}

/// The upper quartile of the magnitudes that are finite and not 0.
static double getTypicalMagnitude(ArrayRef<double> values) {
  std::vector<double> sizes;
  for (double value : values)
    if (std::isfinite(value) && value != 0)
      sizes.push_back(std::abs(value));
  if (sizes.empty())
    return 0;
  auto quartile = sizes.begin() + sizes.size() * 3 / 4;
  std::nth_element(sizes.begin(), quartile, sizes.end());
  return *quartile;
}

/// For each element, how far it is off; 0 if it is near enough.
static std::vector<double> getErrors(const Array &got, const Array &expected,
                                     double tolerance) {
  std::vector<double> errors;
  if (!isa<FloatType>(got.getElementType())) {
    for (auto [a, b] : llvm::zip(readIntegers(got), readIntegers(expected)))
      errors.push_back(static_cast<double>(
          static_cast<uint64_t>(std::max(a, b)) - std::min(a, b)));
    return errors;
  }
  std::vector<double> wanted = readFloats(expected);
  double typical = getTypicalMagnitude(wanted);
  for (auto [a, b] : llvm::zip(readFloats(got), wanted)) {
    double error = std::abs(a - b);
    if (!std::isfinite(error))
      error = std::numeric_limits<double>::infinity();
    bool isNear = std::isfinite(error)
                      ? error <= tolerance * (std::abs(b) + typical)
                      : a == b || (std::isnan(a) && std::isnan(b));
    errors.push_back(isNear ? 0 : error);
  }
  return errors;
}

std::string graft::describeDifference(const Array &got, const Array &expected,
                                      double tolerance) {
  std::vector<double> errors = getErrors(got, expected, tolerance);
  size_t count = errors.size() - llvm::count(errors, 0.0);
  if (count == 0)
    return "";
  int64_t worst = llvm::max_element(errors) - errors.begin();
  SmallVector<int64_t> index =
      delinearize(worst, computeStrides(got.getShape()));
  return llvm::formatv("{0} of {1} elements differ; the worst, at [{2}], is "
                       "{3} and should be {4}",
                       count, errors.size(),
                       llvm::make_range(index.begin(), index.end()),
                       printElement(got, worst), printElement(expected, worst));
}
