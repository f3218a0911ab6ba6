#include "graft/Types.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

using namespace mlir;

int64_t graft::getElementBytes(Type element) {
  if (element.isIntOrFloat())
    return llvm::PowerOf2Ceil(
        llvm::divideCeil(element.getIntOrFloatBitWidth(), CHAR_BIT));
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * getElementBytes(complex.getElementType());
  // MLIR's layouts crash on a vector of rank 0.
  if (auto vector = dyn_cast<VectorType>(element); vector && !vector.getRank())
    return getElementBytes(vector.getElementType());
  if (isa<VectorType>(element))
    return llvm::PowerOf2Ceil(
        DataLayout().getTypeSize(element).getKnownMinValue());
  return sizeof(int64_t);
}
