#include "graft/Backend/Array.h"

#include "graft/Report.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/Process.h"

#include <sys/mman.h>

using namespace mlir;
using namespace graft;

size_t graft::getElementBytes(Type element) {
  if (element.isIndex())
    return sizeof(int64_t);
  return llvm::PowerOf2Ceil(
      llvm::divideCeil(element.getIntOrFloatBitWidth(), CHAR_BIT));
}

FailureOr<Array> Array::create(Type type, ArrayRef<int64_t> shape) {
  Array array;
  array.type = type;
  array.shape.assign(shape.begin(), shape.end());
  array.size = getElementBytes(array.getElementType());
  for (int64_t extent : shape)
    array.size = llvm::SaturatingMultiply<size_t>(array.size, extent);

  // A page on either side that nothing may touch stops most stray accesses.
  size_t page = llvm::sys::Process::getPageSizeEstimate();
  size_t inner = llvm::alignTo(std::min(array.size, SIZE_MAX / 2), page);
  size_t length = inner + 2 * page;
  char *memory = static_cast<char *>(
      mmap(nullptr, length, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  if (memory == MAP_FAILED)
    return reportError(
        "there is not enough memory for a " +
        debugString(RankedTensorType::get(shape, array.getElementType())));
  mprotect(memory + page, inner, PROT_READ | PROT_WRITE);
  array.data.reset(memory + page + inner - llvm::alignTo(array.size, 64),
                   [=](char *) { munmap(memory, length); });
  return array;
}

FailureOr<Array> Array::clone() const {
  FailureOr<Array> copy = create(type, shape);
  if (succeeded(copy))
    llvm::copy(getBytes(), copy->getBytes().begin());
  return copy;
}

Type Array::getElementType() const { return getElementTypeOrSelf(type); }

int64_t Array::getNumElements() const {
  return ShapedType::getNumElements(shape);
}
