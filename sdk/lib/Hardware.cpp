#include "graft/Hardware.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

using namespace mlir;

Attribute graft::findHardwareFact(Operation *op, StringRef name) {
  for (; op; op = op->getParentOp())
    if (auto facts = op->getAttrOfType<DictionaryAttr>(hardwareAttrName))
      if (Attribute fact = facts.get(name))
        return fact;
  return nullptr;
}
