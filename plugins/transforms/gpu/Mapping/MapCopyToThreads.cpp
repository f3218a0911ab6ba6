#include "graft/Analysis/Alias.h"
#include "graft/Analysis/Padding.h"
#include "graft/Analysis/Rollback.h"
#include "graft/Types.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/TransformOps/GPUHeuristics.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "MapCopyToThreads.ops.inc"

using namespace mlir;
using namespace graft;
using transform::gpu::CopyMappingInfo;

/// MLIR's search for the numbers of threads takes time and memory by the row.
constexpr int64_t maxRows = 1 << 24;

/// The type of what `op` writes, if tiles can write it in any order.
static Result<ShapedType> getWrittenType(Operation *op, const Target &target) {
  if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    if (!pad.getConstantPaddingValue())
      return target.refuse("expected one value for all the padding, got one "
                           "that the op computes");
    return ShapedType(pad.getType());
  }
  auto copy = dyn_cast<linalg::CopyOp>(op);
  if (!copy)
    return target.refuse("expected 'linalg.copy' or 'tensor.pad', got '")
           << op->getName() << "'";
  Value from = copy.getInputs().front(), to = copy.getOutputs().front();
  if (target.checksMeaning() && isa<MemRefType>(to.getType()) && from != to &&
      mayAliasInSameIteration(from, to, ArgumentAliasing::Distinct))
    return target.refuse("expected a source apart from the destination, got "
                         "one that may overlap it");
  return cast<ShapedType>(to.getType());
}

static Outcome checkShape(ShapedType type, const Target &target) {
  if (!type.hasStaticShape() || type.getRank() < 1 || type.getRank() > 3 ||
      llvm::is_contained(type.getShape(), 0))
    return target.refuse("expected 1 to 3 static, positive extents, got ")
           << type;
  int64_t rows = 1;
  for (int64_t extent : type.getShape().drop_back())
    if (llvm::MulOverflow(rows, extent, rows) || rows > maxRows)
      return target.refuse("expected at most " + Twine(maxRows) + " rows, got ")
             << type;
  return Outcome::success();
}

/// A width that divides that of the widest vector.
static int64_t getTransferBits(Type element) {
  int64_t bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 0;
  if (!llvm::isPowerOf2_64(bits))
    bits = 8 * std::max<int64_t>(getElementBytes(element), 1);
  return std::min(bits, CopyMappingInfo::kMaxVectorLoadBitWidth);
}

Outcome ops::MapCopyToThreadsOp::applyToOne(TransformRewriter &rewriter,
                                            Operation *op, ResultList &results,
                                            Target &target) {
  GRAFT_TRY(
      int64_t numThreads,
      target.readNamedInt("total_num_threads", {.min = 1, .max = INT32_MAX}));
  GRAFT_TRY(int64_t alignment, target.readNamedInt("desired_bit_alignment",
                                                   IntRange::nonNegative()));
  GRAFT_TRY(ShapedType type, getWrittenType(op, target));
  GRAFT_CHECK(checkShape(type, target));

  int64_t bits = getTransferBits(type.getElementType());
  CopyMappingInfo mapping(getContext(), int(numThreads),
                          alignment % bits == 0 ? alignment : bits,
                          type.getShape(), /*favorPredication=*/false, bits);
  if (mapping.status == CopyMappingInfo::Status::Invalid)
    return target.refuse("expected a thread for each vector in a row of ")
           << type << ", got " << numThreads << " threads";

  scf::SCFTilingOptions options;
  Target::Sizes counts =
      getAsIndexOpFoldResult(getContext(), mapping.numThreads);
  options.setLoopType(scf::SCFTilingOptions::LoopType::ForallOp)
      .setNumThreads(counts)
      .setMapping(mapping.threadMapping);
  Rollback rollback(rewriter);
  auto tileable = dyn_cast<TilingInterface>(op);
  FailureOr<scf::SCFTilingResult> nest = failure();
  if (tileable)
    withPaddingOutside(rewriter, op, [&] {
      nest = scf::tileUsingSCF(rewriter, tileable, options);
    });
  if (failed(nest) || failed(rollback.verifyCreated()))
    return rollback.refuse(target, "tiled");
  rollback.commit();
  rewriter.replaceOp(op, nest->replacements);
  results.push_back(ResultList::Entry::of(nest->loops));
  results.push_back(ResultList::Entry::of(nest->tiledOps));
  return Outcome::success();
}
