#include "Run/RandomRanges.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace graft;

static bool anyOp(Operation *root, function_ref<bool(Operation *)> holds) {
  return root
      ->walk([&](Operation *op) {
        return holds(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether negative integers could make its behavior undefined, as indices,
/// sizes or the amounts of shifts.
static bool needsPositiveIntegers(Operation *op) {
  StringRef name = op->getName().stripDialect();
  bool castsToIndex = isa<arith::IndexCastOp, arith::IndexCastUIOp>(op) &&
                      op->getResult(0).getType().isIndex();
  return castsToIndex ||
         isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) ||
         name.ends_with("shift") || name == "gather" || name == "scatter";
}

/// The values that `value` is a copy or a sum of.
static ValueRange getTerms(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto op = dyn_cast<linalg::LinalgOp>(argument.getOwner()->getParentOp());
    return op ? op->getOperands().slice(argument.getArgNumber(), 1)
              : ValueRange();
  }
  Operation *op = value.getDefiningOp();
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return structured.getBlock()->back().getOperands().slice(
        cast<OpResult>(value).getResultNumber(), 1);
  if (llvm::is_contained({"add", "addf", "cast", "collapse_shape",
                          "expand_shape", "extf", "extract_slice", "reshape",
                          "tile", "transpose", "truncf"},
                         op->getName().stripDialect()))
    return op->getOperands();
  return {};
}

/// The terms of what goes into a root or a logarithm, such as the variances of
/// a batch norm.
static SetVector<Value> findRadicands(func::FuncOp function) {
  SetVector<Value> found;
  function.walk([&](Operation *op) {
    if (llvm::is_contained({"sqrt", "rsqrt", "log", "powf", "pow"},
                           op->getName().stripDialect()) &&
        op->getNumOperands() != 0)
      found.insert(op->getOperand(0));
  });
  for (size_t next = 0; next < found.size(); ++next)
    found.insert_range(getTerms(found[next]));
  return found;
}

SmallVector<RandomRange> graft::chooseRandomRanges(func::FuncOp function) {
  Operation *module = function->getParentOp();
  bool hasIndices = anyOp(module, needsPositiveIntegers);
  bool isQuantized = anyOp(module, [](Operation *op) {
    return op->getName().getStringRef() == "tosa.rescale";
  });
  SetVector<Value> radicands = findRadicands(function);
  return llvm::map_to_vector(function.getArguments(), [&](Value argument) {
    Type element = getElementTypeOrSelf(argument);
    if (isa<FloatType>(element))
      return radicands.contains(argument) ? RandomRange::Positive
                                          : RandomRange::Small;
    if (isQuantized && (element.isInteger(8) || !element.isIntOrIndex()))
      return RandomRange::Whole;
    return hasIndices ? RandomRange::Positive : RandomRange::Small;
  });
}
