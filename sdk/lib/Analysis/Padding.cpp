#include "graft/Analysis/Padding.h"

using namespace mlir;

Value graft::materializePadding(OpBuilder &builder, tensor::PadOp pad) {
  Value padding = pad.getConstantPaddingValue();
  if (padding && padding.getParentBlock() == pad.getBody())
    return builder.clone(*padding.getDefiningOp())->getResult(0);
  return padding;
}

void graft::withPaddingOutside(OpBuilder &builder, Operation *op,
                               function_ref<void()> tile) {
  auto pad = dyn_cast<tensor::PadOp>(op);
  if (!pad || !pad.getConstantPaddingValue())
    return tile();
  OpOperand &yielded = pad.getBody()->getTerminator()->getOpOperand(0);
  Value own = yielded.get();
  OpBuilder front(pad, builder.getListener());
  yielded.set(materializePadding(front, pad));
  tile();
  yielded.set(own);
}
