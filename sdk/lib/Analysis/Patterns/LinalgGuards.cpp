#include "Guards.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace graft;

/// Dropping a pad moves the insert by the low padding, whatever its stride.
static bool hasNoStrideAtLowPadding(tensor::InsertSliceOp insert) {
  auto pad = insert.getSource().getDefiningOp<tensor::PadOp>();
  if (!pad)
    return true;
  for (auto [low, stride] :
       llvm::zip(pad.getMixedLowPad(), insert.getMixedStrides()))
    if (!isZeroInteger(low) && !isOneInteger(stride))
      return false;
  return true;
}

ArrayRef<Guard> graft::getLinalgGuards() {
  static constexpr Guard guards[] = {
      {"FoldInsertPadIntoFill",
       on<tensor::InsertSliceOp, hasNoStrideAtLowPadding>},
  };
  return guards;
}
