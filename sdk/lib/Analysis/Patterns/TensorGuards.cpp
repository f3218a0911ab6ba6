#include "Guards.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace graft;

/// When constants become a slice's attributes, its type is made anew by
/// dropping the first unit dimensions, whichever ones it dropped before.
template <typename SliceOp>
static bool dropsLeadingUnitDims(SliceOp slice) {
  llvm::SmallBitVector dropped = slice.getDroppedDims();
  size_t toDrop = dropped.count();
  SmallVector<int64_t> before, after;
  for (auto [dim, mixed] : llvm::enumerate(slice.getMixedSizes())) {
    int64_t size = getConstantIntValue(mixed).value_or(ShapedType::kDynamic);
    if (!dropped[dim])
      before.push_back(size);
    if (size == 1 && toDrop > 0)
      --toDrop;
    else
      after.push_back(size);
  }
  return before == after;
}

template <typename SliceOp>
static bool keepsItsShape(Operation *op) {
  return on<SliceOp, dropsLeadingUnitDims<SliceOp>>(op);
}

/// The source is cast to the constant sizes, which an insertion must then have
/// as attributes. They stay operands if an empty slice starts at the end.
static bool hasNoConstantSizeOperand(OffsetSizeAndStrideOpInterface slice) {
  return llvm::none_of(slice.getSizes(), [](Value size) {
    return getConstantIntValue(size).has_value();
  });
}

ArrayRef<Guard> graft::getTensorGuards() {
  static constexpr Guard guards[] = {
      {"OpWithOffsetSizesAndStridesConstantArgumentFolder",
       keepsItsShape<tensor::ExtractSliceOp>},
      {"InsertSliceOpConstantArgumentFolder",
       keepsItsShape<tensor::InsertSliceOp>},
      {"InsertSliceOpConstantArgumentFolder",
       keepsItsShape<tensor::ParallelInsertSliceOp>},
      {"InsertSliceOpSourceCastInserter",
       on<OffsetSizeAndStrideOpInterface, hasNoConstantSizeOperand>},
  };
  return guards;
}
