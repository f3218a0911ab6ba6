// Loops, branches and flat addresses in the function of a CPU kernel.

#ifndef GRAFT_KERNELS_CPU_EMITTER_H
#define GRAFT_KERNELS_CPU_EMITTER_H

#include "Loops.h"

#include "mlir/IR/BuiltinOps.h"

namespace graft::cpu {

using Values = Kernel::Values;
class Emitter;

/// A value of type index that is not negative. Its operators are a notation for
/// IndexBuilder, which folds, so the same code serves static and dynamic
/// shapes.
struct Index {
  Emitter *emitter = nullptr;
  mlir::Value value;

  operator mlir::Value() const { return value; }
  std::optional<int64_t> getConstant() const;
};

Index operator+(Index a, IndexLike b);
Index operator-(Index a, IndexLike b);
Index operator*(Index a, IndexLike b);
Index operator/(Index a, IndexLike b);
Index operator%(Index a, IndexLike b);
Index min(Index a, IndexLike b);
Index max(Index a, IndexLike b);
Index ceilDiv(Index a, IndexLike b);
Index select(mlir::Value condition, Index a, IndexLike b);
mlir::Value isLess(Index a, IndexLike b);
mlir::Value isEqual(Index a, IndexLike b);

/// The size of the fewest equal parts of `total` that are at most `most`.
int64_t balance(int64_t total, int64_t most);
/// The same, or `most` if `total` is dynamic.
int64_t balance(Index total, int64_t most);

/// A buffer as one dimension, and a position in it.
struct Address {
  mlir::Value flat;
  Index position;

  Address operator+(IndexLike offset) const {
    return {flat, position + offset};
  }
};

class Emitter {
public:
  /// Starts in front of `op`.
  explicit Emitter(mlir::Operation *op)
      : builder(op), loc(op->getLoc()),
        module(op->getParentOfType<mlir::ModuleOp>()) {}

  template <typename Op, typename... Arguments>
  Op create(Arguments &&...arguments) {
    return Op::create(builder, loc, std::forward<Arguments>(arguments)...);
  }

  IndexBuilder getIndexBuilder() {
    return {builder, loc, IndexBuilder::Order::Signed};
  }
  Index get(IndexLike index);
  Index getSize(mlir::OpFoldResult size);
  mlir::Value getZero(mlir::Type type);

  /// A loop that LLVM leaves as it is. One that is known to run at most once
  /// becomes plain code.
  Values loop(IndexLike begin, IndexLike end, int64_t step,
              mlir::ValueRange carried,
              llvm::function_ref<Values(Index, mlir::ValueRange)> body);
  void loop(IndexLike begin, IndexLike end, int64_t step,
            llvm::function_ref<void(Index)> body);
  /// A loop from 0, which may be an `scf.parallel`.
  void forEach(Index count, bool isParallel,
               llvm::function_ref<void(Index)> body);

  /// Emits only one side if `condition` is a constant.
  Values choose(mlir::Value condition, llvm::function_ref<Values()> then,
                llvm::function_ref<Values()> otherwise);
  void branch(mlir::Value condition, llvm::function_ref<void()> then,
              llvm::function_ref<void()> otherwise);

  /// Scratch memory for the length of the call, aligned to a cache line. The
  /// pipeline moves it from the stack unless it is small.
  mlir::Value allocate(mlir::Type element, Index count);

  /// The stride of each dimension of a strided memref.
  llvm::ArrayRef<mlir::OpFoldResult> getStrides(mlir::Value buffer);
  /// An index may pass its own dimension, and so count on into the next row.
  Address getAddress(mlir::Value buffer, mlir::ValueRange indices);

  mlir::Value load(mlir::VectorType type, Address address);
  void store(mlir::Value vector, Address address);
  /// Asks for the line to be brought to the first cache, or to the second.
  void prefetch(Address address, bool isNear);

  mlir::OpBuilder builder;
  mlir::Location loc;
  mlir::ModuleOp module;

private:
  struct View {
    mlir::Value flat;
    mlir::OpFoldResult offset;
    llvm::SmallVector<mlir::OpFoldResult> strides;
  };
  const View &getView(mlir::Value buffer);

  llvm::DenseMap<mlir::Value, View> views;
};

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_EMITTER_H
