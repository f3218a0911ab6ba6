#include "Packing/Packer.h"
#include "Rewriting/Trial.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include "Pack.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

/// Keeps a rounded extent far from overflow.
constexpr IntRange sizeRange = {.min = 0, .max = int64_t(1) << 32};

/// Those of a matmul: m, n and k.
constexpr size_t numMatmulLoops = 3;

LogicalResult ops::PackOp::verify() {
  ArrayRef<int64_t> sizes = getStaticPackedSizes();
  return verifyListOfOperandsOrIntegers(*this, "packed size", sizes.size(),
                                        sizes, getPackedSizes());
}

Outcome ops::PackOp::applyToOne(TransformRewriter &rewriter, LinalgOp op,
                                ResultList &results, Target &target) {
  GRAFT_TRY(Target::Sizes sizes,
            target.readSizes(getMixedValues(getStaticPackedSizes(),
                                            getPackedSizes(), getContext()),
                             "packed size", sizeRange));
  if (sizes.size() != op.getNumLoops())
    return target.refuse("expected one packed size for each of the ")
           << op.getNumLoops() << " loops, got " << sizes.size();
  GRAFT_CHECK(requirePackable(op,
                              llvm::to_vector(llvm::seq<int64_t>(sizes.size())),
                              getPackedLoops(sizes), target));

  Trial trial(rewriter, target, "packed");
  results.push_back(
      packLoops(rewriter, trial.getCopy<LinalgOp>(), sizes, target));
  return trial.commit();
}

LogicalResult ops::PackGreedilyOp::verify() {
  ArrayRef<int64_t> sizes = getStaticMatmulPackedSizes();
  return verifyListOfOperandsOrIntegers(*this, "packed size", sizes.size(),
                                        sizes, getMatmulPackedSizes());
}

namespace {

/// What the schedule asks for m, n and k.
struct MatmulPacking {
  Target::Sizes sizes;
  Target::Ints multiples, places;
};

} // namespace

static Result<MatmulPacking> readPacking(ops::PackGreedilyOp step,
                                         const Target &target) {
  MatmulPacking packing;
  GRAFT_TRY(packing.sizes,
            target.readSizes(getMixedValues(step.getStaticMatmulPackedSizes(),
                                            step.getMatmulPackedSizes(),
                                            step.getContext()),
                             "packed size", sizeRange));
  GRAFT_TRY(
      packing.multiples,
      target.readNamedInts("matmul_padded_sizes_next_multiple_of", sizeRange));
  GRAFT_TRY(packing.places,
            target.readNamedInts("matmul_inner_dims_order",
                                 IntRange::below(numMatmulLoops)));
  if (packing.multiples.empty())
    packing.multiples.resize(numMatmulLoops);
  if (packing.sizes.size() != numMatmulLoops ||
      packing.multiples.size() != numMatmulLoops)
    return target.refuse(
               "expected a size and a multiple for each of m, n and k, got ")
           << packing.sizes.size() << " and " << packing.multiples.size();
  if (packing.places.size() != numMatmulLoops ||
      !isPermutationVector(packing.places))
    return target.refuse("expected matmul_inner_dims_order to be a "
                         "permutation of 3 loops, got [")
           << packing.places << "]";
  for (auto [name, size, multiple] :
       llvm::zip_equal(StringRef("mnk"), packing.sizes, packing.multiples))
    if (multiple != 0 && !isZeroInteger(size))
      return target.refuse("expected a packed size or a multiple for " +
                           Twine(name) + ", got both");
  return packing;
}

/// The size of one tile that holds all of `loop`. It is not 0 if the loop is
/// empty, since extents are divided by it.
static OpFoldResult createWholeTile(OpBuilder &builder, LinalgOp op,
                                    int64_t loop, int64_t multiple) {
  AffineExpr extent = builder.getAffineDimExpr(0);
  auto sizes = AffineMap::get(1, 0,
                              {extent.ceilDiv(multiple) * multiple,
                               builder.getAffineConstantExpr(multiple)},
                              builder.getContext());
  return affine::makeComposedFoldedAffineMax(
      builder, op.getLoc(), sizes,
      op.createLoopRanges(builder, op.getLoc())[loop].size);
}

Outcome ops::PackGreedilyOp::applyToOne(TransformRewriter &rewriter,
                                        Operation *payload, ResultList &results,
                                        Target &target) {
  auto op = dyn_cast<LinalgOp>(payload);
  if (!op) {
    results.push_back({});
    return Outcome::success();
  }
  GRAFT_TRY(MatmulPacking packing, readPacking(*this, target));
  FailureOr<linalg::ContractionDimensions> found =
      linalg::inferContractionDims(op);
  if (failed(found) || found->m.empty() || found->n.empty() ||
      found->k.empty()) {
    results.push_back(payload);
    return Outcome::success();
  }

  Trial trial(rewriter, target, "packed");
  int64_t numLoops = op.getNumLoops();
  Target::Ints loops = {found->m.back(), found->n.back(), found->k.back()};
  Target::Ints places;
  Target::Sizes sizes(numLoops, rewriter.getIndexAttr(0));
  for (auto [loop, place, size, multiple] : llvm::zip_equal(
           loops, packing.places, packing.sizes, packing.multiples)) {
    places.push_back(numLoops - numMatmulLoops + place);
    sizes[places.back()] =
        multiple ? createWholeTile(rewriter, op, loop, multiple) : size;
  }
  Target::Ints order = computePermutationVector(numLoops, loops, places);
  Target::Ints packed = llvm::map_to_vector(
      getPackedLoops(sizes), [&](int64_t place) { return order[place]; });
  GRAFT_CHECK(requirePackable(op, order, packed, target));

  linalg::GenericOp generic = trial.generalizeCopy();
  if (!generic)
    return trial.refuse();
  (void)linalg::interchangeGenericOp(rewriter, generic,
                                     llvm::to_vector_of<unsigned>(order));
  results.push_back(packLoops(rewriter, generic, sizes, target));
  return trial.commit();
}
