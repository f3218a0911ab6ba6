#include "graft/Effects.h"

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

using namespace mlir;

void graft::detail::getEffects(Operation *op, EffectList &effects,
                               bool consumesTarget, bool modifiesPayload) {
  MutableArrayRef<OpOperand> operands = op->getOpOperands();
  size_t numConsumed = consumesTarget && !operands.empty();
  transform::consumesHandle(operands.take_front(numConsumed), effects);
  transform::onlyReadsHandle(operands.drop_front(numConsumed), effects);
  transform::producesHandle(op->getOpResults(), effects);
  if (modifiesPayload)
    transform::modifiesPayload(effects);
  else
    transform::onlyReadsPayload(effects);
}
