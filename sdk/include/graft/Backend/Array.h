// The data of one argument or result of a run.

#ifndef GRAFT_BACKEND_ARRAY_H
#define GRAFT_BACKEND_ARRAY_H

#include "mlir/IR/Types.h"

#include <memory>

namespace graft {

/// Dense and row-major. An element of `i1` takes a byte, and an `index` eight.
/// Copies of an array share its bytes, and so does a forked process.
class Array {
public:
  /// Filled with zeros. Reports an error if there is no memory for it.
  static llvm::FailureOr<Array> create(mlir::Type type,
                                       llvm::ArrayRef<int64_t> shape);

  /// An array with the same contents, in bytes of its own.
  llvm::FailureOr<Array> clone() const;

  /// As the payload declares it: a tensor or a memref, which may have dynamic
  /// extents, or a scalar.
  mlir::Type getType() const { return type; }
  mlir::Type getElementType() const;
  /// The extents of this run, none of them dynamic.
  llvm::ArrayRef<int64_t> getShape() const { return shape; }
  int64_t getNumElements() const;
  /// Aligned to 64 bytes.
  llvm::MutableArrayRef<char> getBytes() const { return {data.get(), size}; }

private:
  mlir::Type type;
  llvm::SmallVector<int64_t> shape;
  std::shared_ptr<char> data;
  size_t size = 0;
};

/// The bytes that an integer, an index or a float takes in a buffer.
size_t getElementBytes(mlir::Type element);

} // namespace graft

#endif // GRAFT_BACKEND_ARRAY_H
