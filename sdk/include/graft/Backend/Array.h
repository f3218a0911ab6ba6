// The data of one argument or result of a run.

#ifndef GRAFT_BACKEND_ARRAY_H
#define GRAFT_BACKEND_ARRAY_H

#include "graft/Types.h"

#include "mlir/IR/Types.h"

#include <memory>

namespace graft {

/// Dense and row-major, with getElementBytes for each element. It is a handle:
/// its copies share its bytes, and so does a forked process.
class Array {
public:
  /// Filled with zeros. Reports an error if there is no memory for it.
  static llvm::FailureOr<Array> create(mlir::Type type,
                                       llvm::ArrayRef<int64_t> shape);

  /// An array with the same contents, in bytes of its own.
  llvm::FailureOr<Array> clone() const;

  /// As the payload declares it: a tensor or a memref, which may have dynamic
  /// extents, or a scalar.
  mlir::Type getType() const;
  mlir::Type getElementType() const;
  /// The extents of this run, none of them dynamic.
  llvm::ArrayRef<int64_t> getShape() const;
  int64_t getNumElements() const;
  /// Aligned to 64 bytes.
  llvm::MutableArrayRef<char> getBytes() const;

private:
  struct Impl;
  explicit Array(std::shared_ptr<const Impl> impl) : impl(std::move(impl)) {}

  std::shared_ptr<const Impl> impl;
};

} // namespace graft

#endif // GRAFT_BACKEND_ARRAY_H
