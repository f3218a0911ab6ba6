// The state behind Tensor.h and Scalar.h: one function under construction.

#ifndef GRAFT_ONNX_TENSORS_BUILDER_H
#define GRAFT_ONNX_TENSORS_BUILDER_H

#include "Tensors/Folder.h"
#include "Tensors/Tensor.h"

#include <deque>

namespace graft::onnx {

struct TensorStorage {
  Builder *builder;
  /// Its type has a static extent exactly where `shape` has.
  mlir::Value value;
  DataType type;
  Shape shape;
  Tensors items;
};

/// The body of a linalg.generic, which gains an operand with each read.
struct OpenBody {
  Shape loops;
  std::unique_ptr<mlir::Block> block = std::make_unique<mlir::Block>();
  SmallVector<mlir::Value> inputs = {};
  SmallVector<mlir::AffineMap> maps = {};
};

class Builder {
public:
  /// Appends to `entry`, a function's block. Each error begins with `subject`.
  Builder(mlir::Block &entry, mlir::Location location, std::string subject);
  ~Builder();

  mlir::MLIRContext *getContext() const { return ops.getContext(); }
  /// Where ops on scalars go: the open body, if there is one.
  mlir::ImplicitLocOpBuilder getScalarBuilder();

  /// Whether `x` is a tensor that can be computed with.
  bool accepts(Tensor x);
  /// Null, after an error, unless such a tensor can exist.
  mlir::RankedTensorType getType(DataType type, ArrayRef<Extent> shape);
  /// Gives `value` its ONNX type and its extents, and folds the op behind it.
  Tensor wrap(mlir::Value value, DataType type, ArrayRef<Extent> shape);
  Tensor add(TensorStorage storage);
  mlir::Value createEmpty(mlir::RankedTensorType type, ArrayRef<Extent> shape);
  Tensor createEmpty(DataType type, ArrayRef<Extent> shape);
  /// With the folder knowing its elements.
  Tensor createConstant(DataType type, ArrayRef<Extent> shape,
                        std::vector<Element> elements);

  /// The one arith.constant of the function that has this value.
  mlir::Value materialize(mlir::TypedAttr attribute);
  /// `element` as a value of `type`.
  mlir::Value materialize(Element element, mlir::Type type);
  mlir::Value materialize(Extent extent);
  SmallVector<mlir::OpFoldResult> toMixed(ArrayRef<Extent> extents);

  /// Replaces what was folded with constants, and erases what is not used.
  void finish();

  /// Where ops on tensors go, which is in front of any open body's op.
  mlir::ImplicitLocOpBuilder ops;
  OpenBody *body = nullptr;
  Symbols symbols;
  Folder folder{symbols};
  /// What an error is about.
  std::string subject;
  bool hasFailed = false;
  /// Blocks that were built for an op that was then not made.
  std::vector<std::unique_ptr<mlir::Block>> abandoned;

private:
  void finish(mlir::Block &block);
  mlir::Value createElements(mlir::RankedTensorType type,
                             const Elements &elements);

  mlir::Block &entry;
  std::deque<TensorStorage> tensors;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
  mlir::Operation *lastConstant = nullptr;
};

/// Replaces a linalg.generic with the named op that it is, if there is one.
mlir::Operation *raiseToNamedOp(mlir::Operation *generic);

} // namespace graft::onnx

#endif // GRAFT_ONNX_TENSORS_BUILDER_H
