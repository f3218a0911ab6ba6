// What graft/Backend/Weights.h stands for.

#ifndef GRAFT_LIB_BACKEND_WEIGHTSIMPL_H
#define GRAFT_LIB_BACKEND_WEIGHTSIMPL_H

#include "graft/Backend/Weights.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Allocator.h"

namespace graft {

/// Of each weight, from the start of its section or file.
inline constexpr uint64_t weightAlignment = 64;

struct LLVM_LIBRARY_VISIBILITY WeightsImpl {
  struct Tensor {
    std::string name;
    mlir::ShapedType type;
    llvm::StringRef bytes;
    /// From the first tensor.
    uint64_t offset;
    /// What the code may assume of its address.
    uint64_t alignment;
  };

  /// Whether `contents` is large, whole, and no splat.
  static bool admits(mlir::Attribute contents);
  /// Gives the position of what admits holds for. Equal ones share it.
  size_t add(mlir::Attribute contents, uint64_t alignment);

  uint64_t getNumBytes() const;
  /// The tensors at their offsets.
  void writeData(llvm::raw_ostream &os) const;
  /// All of a safetensors file that comes before the data.
  std::string getSafetensorsHeader() const;

  std::vector<Tensor> tensors;
  llvm::DenseMap<mlir::Attribute, size_t> positions;
  llvm::DenseMap<const char *, size_t> positionsOfData;
  llvm::StringSet<> names;
  /// For the bytes that had to be copied.
  llvm::BumpPtrAllocator copies;
};

/// A constant as it lies in memory, or one element of it if it is a splat. That
/// is where MLIR keeps it, unless that has another form; then it is in
/// `copies`.
LLVM_LIBRARY_VISIBILITY llvm::StringRef
getStoredBytes(mlir::TypedAttr contents, llvm::BumpPtrAllocator &copies);

} // namespace graft

#endif // GRAFT_LIB_BACKEND_WEIGHTSIMPL_H
