// Translates one gpu.func to an entry point. Vectors become their elements,
// and views become arithmetic on the position in a flat array.

#ifndef GRAFT_VULKAN_KERNELWRITER_H
#define GRAFT_VULKAN_KERNELWRITER_H

#include "Numbers.h"
#include "Shaders.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

#include <deque>

namespace graft::vulkan {

/// A number, a complex number's two parts, or a vector's elements, row-major.
using Scalars = llvm::SmallVector<Scalar, 1>;

/// The type of the scalars that make a value of `type`, and their number.
std::pair<mlir::Type, int64_t> getParts(mlir::Type type);

class KernelWriter {
public:
  KernelWriter(SpirvBuilder &builder, mlir::gpu::GPUFuncOp kernel,
               Kind indexKind)
      : builder(builder), kernel(kernel), numbers(builder, indexKind) {}

  /// Also fills in the launch's shared bytes.
  mlir::FailureOr<Interface> write(Launch launch, bool watchLoops);

private:
  /// An array variable.
  struct Storage {
    Id variable;
    StorageClass storageClass;
    Kind kind;
    bool isRead = false, isWritten = false;
  };
  /// A memref. Its integers are U32, and count its elements.
  struct View {
    Storage *storage;
    Scalar offset;
    Scalars sizes, strides;
  };
  using Variables = llvm::SmallVector<Variable>;

  /// Only the first refusal is reported, and no op is written after it.
  void refuse(mlir::Operation *op, const llvm::Twine &reason);
  void checkTypes(mlir::Operation *op, mlir::TypeRange types);

  Scalars get(mlir::ValueRange range) const;
  Scalar getScalar(mlir::Value value) const { return values.at(value).front(); }
  /// As a U32.
  Scalar getIndex(mlir::OpFoldResult index) const;
  Scalars getZeros(mlir::TypeRange types) const;
  Scalars getConstant(mlir::Attribute constant) const;
  void bind(mlir::ValueRange range, llvm::ArrayRef<Scalar> scalars);
  void bindIndex(mlir::Value value, Scalar index);

  /// Gives `results` what the block yields.
  void writeBlock(mlir::Block &body, llvm::ArrayRef<Variable> results = {});
  /// Each returns false if the op is not one of its own.
  bool writeControlFlow(mlir::Operation *op);
  bool writeCall(mlir::Operation *op);
  bool writeAssertion(mlir::Operation *op);
  bool writeLeaf(mlir::Operation *op);
  bool writeElementwise(mlir::Operation *op);
  bool writeMemoryOp(mlir::Operation *op);
  bool writeVectorAccess(mlir::Operation *op);
  bool writeVectorOp(mlir::Operation *op);

  Interface bindArguments(Launch launch);
  Storage &addBinding(uint32_t binding, Kind kind);
  void allocate(mlir::Operation *op, mlir::Value buffer, bool isShared,
                mlir::Attribute contents = nullptr);
  void bindView(mlir::Operation *op, mlir::Value buffer, Storage &storage);
  void describeAccesses();
  void writeLoopWatch(uint32_t binding);
  Scalar locate(const View &view, llvm::ArrayRef<Scalar> indices) const;
  Id point(const Storage &storage, Scalar position);
  Scalar load(Storage &storage, Scalar position, mlir::Type type);
  void store(Storage &storage, Scalar position, Scalar value, mlir::Type type);

  SpirvBuilder &builder;
  mlir::gpu::GPUFuncOp kernel;
  Numbers numbers;
  llvm::DenseMap<mlir::Value, Scalars> values;
  llvm::DenseMap<mlir::Value, View> views;
  llvm::DenseMap<mlir::Attribute, Storage *> globals;
  std::deque<Storage> storages;
  /// For llvmpipe, which also runs loops in the idle lanes of a block's last
  /// vector. Those load zeros, on which a while loop may never end.
  std::optional<Scalar> isThread;
  /// The functions whose bodies are being written.
  llvm::SmallVector<mlir::Operation *> callers;
  std::array<int64_t, 3> block{};
  uint64_t sharedBytes = 0;
  /// Where a failed assertion leaves its number. Null if there is none.
  Storage *status = nullptr;
  bool synchronizes = false, hasFailed = false;
};

} // namespace graft::vulkan

#endif // GRAFT_VULKAN_KERNELWRITER_H
