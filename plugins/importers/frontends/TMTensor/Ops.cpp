// The verifiers, which demand all that the lowerings rely on.

#include "TMTensor/Ops.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace graft::tm;

#include "dialect-defs.h.inc"
#define GET_OP_CLASSES
#include "op-defs.h.inc"

void TMTensorDialect::initialize() {
  // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape)
  addOperations<AttentionOp, ScanOp, ScatterOp, SortOp, TopkOp, YieldOp>();
}

using Shape = SmallVector<int64_t>;

static Shape getShape(Value tensor) {
  return Shape(getTensorType(tensor).getShape());
}

/// Checks the numbers of operands, and that the results are the outputs.
template <typename Op>
static LogicalResult verifyOperands(Op op, ArrayRef<size_t> numInputs,
                                    size_t numOutputs) {
  if (!llvm::is_contained(numInputs, op.getInputs().size())) {
    InFlightDiagnostic diag = op.emitOpError("expected ");
    llvm::interleave(numInputs, diag, " or ");
    return diag << " inputs, got " << op.getInputs().size();
  }
  if (op.getOutputs().size() != numOutputs)
    return op.emitOpError("expected ")
           << numOutputs << " outputs, got " << op.getOutputs().size();
  if (op.getOutputs().getTypes() != op->getResultTypes())
    return op.emitOpError("expected results of the outputs' types");
  // A later torch-mlir might add one that changes the meaning.
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (!attribute.getName().strref().contains('.'))
      return op.emitOpError("has the unknown attribute ")
             << attribute.getName();
  return success();
}

static LogicalResult verifyTensor(Operation *op, StringRef role, Value tensor,
                                  ArrayRef<int64_t> shape, Type element) {
  auto wanted = RankedTensorType::get(shape, element);
  if (getElementTypeOrSelf(tensor) == element &&
      succeeded(verifyCompatibleShape(wanted, tensor.getType())))
    return success();
  return op->emitOpError("expected ")
         << wanted << " for " << role << ", got " << tensor.getType();
}

static LogicalResult verifyDimension(Operation *op, uint64_t dim,
                                     Value tensor) {
  if (size_t rank = getShape(tensor).size(); dim >= rank)
    return op->emitOpError("expected a dimension below ")
           << rank << ", got " << static_cast<int64_t>(dim);
  return success();
}

static LogicalResult verifyBody(Operation *op, TypeRange arguments,
                                Type result) {
  Block &body = op->getRegion(0).front();
  if (body.getArgumentTypes() == arguments && !body.empty() &&
      isa<YieldOp>(body.back()) &&
      body.back().getOperandTypes() == TypeRange(result))
    return success();
  return op->emitOpError("expected a region of type ")
         << FunctionType::get(op->getContext(), arguments, result)
         << " that ends in tm_tensor.yield";
}

LogicalResult AttentionOp::verify() {
  if (failed(verifyOperands(*this, {3, 4}, 1)))
    return failure();
  ValueRange inputs = getInputs();
  Type element = getElementTypeOrSelf(inputs[0]);
  Shape query = getShape(inputs[0]);
  if (query.size() < 2 || !isa<FloatType>(element) ||
      getShape(inputs[1]).size() != query.size() ||
      getShape(inputs[2]).size() != query.size())
    return emitOpError("expected queries, keys and values of floats, all of "
                       "one rank of at least 2");
  auto matrices = [&](int64_t rows, int64_t columns) {
    Shape shape(ArrayRef(query).drop_back(2));
    shape.append({rows, columns});
    return shape;
  };
  int64_t rows = query.end()[-2], keys = getShape(inputs[1]).end()[-2],
          width = getShape(inputs[2]).back();
  if (failed(verifyTensor(*this, "the keys", inputs[1],
                          matrices(keys, query.back()), element)) ||
      failed(verifyTensor(*this, "the values", inputs[2], matrices(keys, width),
                          element)) ||
      failed(verifyTensor(*this, "the output", getOutputs()[0],
                          matrices(rows, width), element)))
    return failure();
  if (inputs.size() == 3)
    return success();
  Shape mask = matrices(rows, keys);
  for (auto [wanted, given] : llvm::zip(mask, getShape(inputs[3])))
    if (given == 1)
      wanted = 1;
  Type given = getElementTypeOrSelf(inputs[3]);
  return verifyTensor(*this, "the mask", inputs[3], mask,
                      given.isSignlessInteger(1) ? given : element);
}

LogicalResult ScanOp::verify() {
  if (failed(verifyOperands(*this, 1, 2)) ||
      failed(verifyDimension(*this, getDimension(), getInputs()[0])))
    return failure();
  Type element = getElementTypeOrSelf(getInputs()[0]);
  Shape whole = getShape(getInputs()[0]), lines = whole;
  lines.erase(lines.begin() + getDimension());
  return failure(failed(verifyTensor(*this, "the output", getOutputs()[0],
                                     whole, element)) ||
                 failed(verifyTensor(*this, "the accumulator", getOutputs()[1],
                                     lines, element)) ||
                 failed(verifyBody(*this, {element, element}, element)));
}

LogicalResult ScatterOp::verify() {
  if (failed(verifyOperands(*this, 2, 1)))
    return failure();
  Type element = getElementTypeOrSelf(getOutputs()[0]);
  Shape whole = getShape(getOutputs()[0]), updates = getShape(getInputs()[0]);
  int64_t rank = std::ssize(whole);
  if (updates.empty() || std::ssize(updates) > rank + 1)
    return emitOpError("expected updates of a rank from 1 to ") << rank + 1;

  // An update spans the last dimensions.
  ArrayRef<int64_t> map = getDimensionMap();
  int64_t numFixed = rank + 1 - std::ssize(updates);
  if (llvm::any_of(map,
                   [&](int64_t dim) {
                     return dim < 0 || dim >= rank ||
                            llvm::count(map, dim) != 1;
                   }) ||
      llvm::count_if(map, [&](int64_t dim) { return dim < numFixed; }) !=
          numFixed)
    return emitOpError("expected a dimension_map of distinct dimensions below ")
           << rank << ", with each that the updates do not span";
  for (auto [most, extent] :
       llvm::zip(llvm::drop_begin(whole, numFixed), llvm::drop_begin(updates)))
    if (ShapedType::isStatic(most) && extent > most)
      return emitOpError("expected updates that fit in ")
             << getOutputs()[0].getType();

  Type index = getElementTypeOrSelf(getInputs()[1]);
  if (!index.isSignlessInteger())
    index = IntegerType::get(getContext(), 64);
  return failure(failed(verifyTensor(*this, "the updates", getInputs()[0],
                                     updates, element)) ||
                 failed(verifyTensor(*this, "the indices", getInputs()[1],
                                     {updates[0], std::ssize(map)}, index)) ||
                 failed(verifyBody(*this, {element, element}, element)));
}

LogicalResult SortOp::verify() {
  if (failed(
          verifyOperands(*this, 0, std::max<size_t>(1, getOutputs().size()))) ||
      failed(verifyDimension(*this, getDimension(), getOutputs()[0])))
    return failure();
  SmallVector<Type> pairs;
  for (Value output : getOutputs()) {
    pairs.append(2, getElementTypeOrSelf(output));
    if (failed(verifyTensor(*this, "each output", output,
                            getShape(getOutputs()[0]), pairs.back())))
      return failure();
  }
  return verifyBody(*this, pairs, IntegerType::get(getContext(), 1));
}

LogicalResult TopkOp::verify() {
  if (failed(verifyOperands(*this, {1, 2}, 2)) ||
      failed(verifyDimension(*this, getDimension(), getInputs()[0])))
    return failure();
  Type element = getElementTypeOrSelf(getInputs()[0]);
  Type index = getElementTypeOrSelf(getOutputs()[1]);
  if (!index.isSignlessInteger())
    index = IntegerType::get(getContext(), 32);
  Shape whole = getShape(getInputs()[0]), best = whole;
  best[getDimension()] = ShapedType::kDynamic;
  return failure(failed(verifyTensor(*this, "the best values", getOutputs()[0],
                                     best, element)) ||
                 failed(verifyTensor(*this, "their indices", getOutputs()[1],
                                     getShape(getOutputs()[0]), index)) ||
                 (getInputs().size() == 2 &&
                  failed(verifyTensor(*this, "the indices", getInputs()[1],
                                      whole, index))) ||
                 failed(verifyBody(*this, {element, element},
                                   IntegerType::get(getContext(), 1))));
}
