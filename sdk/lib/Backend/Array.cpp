#include "graft/Backend/Array.h"

#include "graft/Report.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/Process.h"

#include <sys/mman.h>

using namespace mlir;
using namespace graft;

struct LLVM_LIBRARY_VISIBILITY Array::Impl {
  Type type;
  SmallVector<int64_t> shape;
  MutableArrayRef<char> bytes;
  /// Unmaps the bytes and the pages around them.
  std::shared_ptr<char> mapping;
};

FailureOr<Array> Array::create(Type type, ArrayRef<int64_t> shape) {
  Type element = getElementTypeOrSelf(type);
  size_t size = getElementBytes(element);
  for (int64_t extent : shape)
    size = llvm::SaturatingMultiply<size_t>(size, extent);

  // A page on either side that nothing may touch stops most stray accesses.
  size_t page = llvm::sys::Process::getPageSizeEstimate();
  size_t inner = llvm::alignTo(std::min(size, SIZE_MAX / 2), page);
  size_t length = inner + 2 * page;
  char *memory = static_cast<char *>(
      mmap(nullptr, length, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  if (memory == MAP_FAILED)
    return reportError("there is not enough memory for a " +
                       debugString(RankedTensorType::get(shape, element)));
  mprotect(memory + page, inner, PROT_READ | PROT_WRITE);
  char *first = memory + page + inner - llvm::alignTo(size, 64);
  return Array(std::make_shared<Impl>(Impl{
      type, SmallVector<int64_t>(shape), {first, size}, {memory, [=](char *) {
                                                           munmap(memory,
                                                                  length);
                                                         }}}));
}

FailureOr<Array> Array::clone() const {
  FailureOr<Array> copy = create(getType(), getShape());
  if (succeeded(copy))
    llvm::copy(getBytes(), copy->getBytes().begin());
  return copy;
}

Type Array::getType() const { return impl->type; }
Type Array::getElementType() const { return getElementTypeOrSelf(impl->type); }
ArrayRef<int64_t> Array::getShape() const { return impl->shape; }
MutableArrayRef<char> Array::getBytes() const { return impl->bytes; }

int64_t Array::getNumElements() const {
  return ShapedType::getNumElements(impl->shape);
}
