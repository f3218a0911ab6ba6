// Index arithmetic, for all the generators.

#ifndef GRAFT_KERNELS_INDEXBUILDER_H
#define GRAFT_KERNELS_INDEXBUILDER_H

#include "mlir/IR/Builders.h"

namespace graft {

/// An operand of index arithmetic: a value, or else a number.
struct IndexLike {
  IndexLike(int64_t number) : number(number) {}
  template <typename T>
    requires std::is_convertible_v<T, mlir::Value>
  IndexLike(T source) : value(unwrap(source)) {}

  mlir::Value value;
  int64_t number = 0;

private:
  static mlir::Value unwrap(mlir::Value value) { return value; }
};

/// Emits index arithmetic, and folds what it can. It inserts wherever its
/// builder does at the time. Only what is not negative may be divided.
class IndexBuilder {
public:
  /// How `min`, `max` and `isLess` compare.
  enum class Order : uint8_t { Unsigned, Signed };

  IndexBuilder(mlir::OpBuilder &builder, mlir::Location loc,
               Order order = Order::Unsigned)
      : builder(builder), loc(loc), order(order) {}

  mlir::Value get(int64_t number) const;
  mlir::Value get(mlir::OpFoldResult size) const;
  mlir::Value materialize(IndexLike index) const;
  /// Between `index` and an integer type.
  mlir::Value convert(mlir::Value value, mlir::Type type) const;

  mlir::Value add(mlir::Value a, IndexLike b) const;
  mlir::Value sub(mlir::Value a, IndexLike b) const;
  mlir::Value mul(mlir::Value a, IndexLike b) const;
  mlir::Value div(mlir::Value a, IndexLike b) const;
  mlir::Value rem(mlir::Value a, IndexLike b) const;
  mlir::Value ceilDiv(mlir::Value a, IndexLike b) const;
  mlir::Value min(mlir::Value a, IndexLike b) const;
  mlir::Value max(mlir::Value a, IndexLike b) const;
  mlir::Value select(mlir::Value condition, mlir::Value a, IndexLike b) const;
  mlir::Value isLess(mlir::Value a, IndexLike b) const;
  mlir::Value isEqual(mlir::Value a, IndexLike b) const;

  /// The number of points of `loops`. `sizes` has an extent for every loop.
  mlir::Value count(llvm::ArrayRef<unsigned> loops,
                    llvm::ArrayRef<mlir::OpFoldResult> sizes) const;

  /// Sets `loops` in `point` to the row-major position `linear` among them.
  void split(mlir::Value linear, llvm::ArrayRef<unsigned> loops,
             llvm::ArrayRef<mlir::OpFoldResult> sizes,
             llvm::MutableArrayRef<mlir::Value> point) const;

  mlir::OpBuilder &builder;
  mlir::Location loc;

private:
  Order order;
};

} // namespace graft

#endif // GRAFT_KERNELS_INDEXBUILDER_H
