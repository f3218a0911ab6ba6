#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "AssignMapping.ops.inc"

using namespace mlir;
using namespace graft;

/// Whether the loops fit x, y and z, by the limits of CUDA's grid and block.
static bool fitsThreeDimensions(ArrayRef<int64_t> bounds, bool isBlocks) {
  if (bounds.size() > 3)
    return false;
  if (!isBlocks)
    return bounds.size() < 3 || bounds.front() <= 64;
  return llvm::all_of(llvm::drop_end(bounds, !bounds.empty()),
                      [](int64_t bound) { return bound <= 65535; });
}

Outcome ops::AssignMappingOp::applyToOne(TransformRewriter &rewriter,
                                         scf::ForallOp forall, ResultList &,
                                         Target &target) {
  if (forall.getRank() > 10)
    return target.refuse("expected at most 10 loops, got ") << forall.getRank();
  bool isBlocks = getLevel() == "blocks";
  gpu::MappingId first =
      fitsThreeDimensions(forall.getStaticUpperBound(), isBlocks)
          ? gpu::MappingId::DimX
          : gpu::MappingId::LinearDim0;
  SmallVector<Attribute> mapping;
  for (int64_t depth : llvm::reverse(llvm::seq(forall.getRank()))) {
    auto id = static_cast<gpu::MappingId>(llvm::to_underlying(first) + depth);
    if (isBlocks)
      mapping.push_back(gpu::GPUBlockMappingAttr::get(getContext(), id));
    else
      mapping.push_back(gpu::GPUThreadMappingAttr::get(getContext(), id));
  }
  rewriter.modifyOpInPlace(
      forall, [&] { forall.setMappingAttr(rewriter.getArrayAttr(mapping)); });
  return Outcome::success();
}
