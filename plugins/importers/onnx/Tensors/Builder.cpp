#include "Tensors/Builder.h"

#include "Limits.h"
#include "graft/Report.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace graft::onnx {

Builder::Builder(Block &entry, Location location, std::string subject)
    : ops(ImplicitLocOpBuilder::atBlockEnd(location, &entry)),
      subject(std::move(subject)), entry(entry) {}

Builder::~Builder() {
  for (std::unique_ptr<Block> &block : abandoned) {
    block->dropAllReferences();
    block->dropAllDefinedValueUses();
  }
}

Tensor fail(Builder &builder, const Twine &message) {
  if (!std::exchange(builder.hasFailed, true))
    std::ignore = reportError(builder.subject + ": " + message);
  return {};
}

bool hasFailed(const Builder &builder) { return builder.hasFailed; }

bool require(Builder &builder, Extent condition, const Twine &message) {
  if (condition == 0)
    fail(builder, message);
  if (!builder.hasFailed && !condition.isStatic())
    cf::AssertOp::create(builder.ops,
                         arith::CmpIOp::create(builder.ops,
                                               arith::CmpIPredicate::ne,
                                               builder.materialize(condition),
                                               builder.materialize(Extent(0))),
                         message.str());
  return !builder.hasFailed;
}

ImplicitLocOpBuilder Builder::getScalarBuilder() {
  ImplicitLocOpBuilder at = ops;
  if (body)
    at.setInsertionPointToEnd(body->block.get());
  return at;
}

bool Builder::accepts(Tensor x) {
  if (!x)
    fail(*this, "an input is missing");
  else if (x.getType() == DataType::Sequence)
    fail(*this, "expected a tensor, got a sequence");
  return !hasFailed;
}

RankedTensorType Builder::getType(DataType type, ArrayRef<Extent> shape) {
  if (!isNumeric(type))
    fail(*this, "tensors of type " + getName(type) + " are not supported");
  if (std::ssize(shape) > limits::rank)
    fail(*this, "expected at most " + Twine(limits::rank) +
                    " dimensions, got " + Twine(shape.size()));
  if (hasFailed)
    return nullptr;
  SmallVector<int64_t> extents;
  uint64_t count = 1;
  for (Extent extent : shape) {
    if (!extent.isNonNegative())
      require(*this, 1 - isLess(extent, 0),
              "the shape " + toString(shape) + " has a negative extent");
    count = llvm::SaturatingMultiply<uint64_t>(
        count, std::max<int64_t>(extent.getStatic(), 1));
    extents.push_back(extent.isStatic() ? extent.getStatic()
                                        : ShapedType::kDynamic);
  }
  if (count > limits::elements)
    fail(*this,
         "the shape " + toString(shape) + " has more than 2^48 elements");
  return hasFailed
             ? nullptr
             : RankedTensorType::get(extents, toMlirType(type, getContext()));
}

Tensor Builder::add(TensorStorage storage) {
  if (std::ssize(tensors) == limits::tensors)
    return fail(*this, "the model needs more than " + Twine(limits::tensors) +
                           " intermediate tensors");
  return Tensor(&tensors.emplace_back(std::move(storage)));
}

Tensor Builder::wrap(Value value, DataType type, ArrayRef<Extent> shape) {
  // No run gets past the assertions of getType.
  for (Extent extent : shape)
    if (!extent.isStatic() && ops.getInsertionBlock() == &entry)
      extent.getPolynomial()->isNonNegative = true;
  if (Operation *op = value.getDefiningOp())
    folder.visit(op);
  return add({this, value, type, Shape(shape), {}});
}

Value Builder::createEmpty(RankedTensorType type, ArrayRef<Extent> shape) {
  return tensor::EmptyOp::create(ops, toMixed(shape), type.getElementType());
}

Tensor Builder::createEmpty(DataType type, ArrayRef<Extent> shape) {
  RankedTensorType result = getType(type, shape);
  return result ? wrap(createEmpty(result, shape), type, shape) : Tensor();
}

Value Builder::materialize(TypedAttr attribute) {
  Value &value = constants[attribute];
  if (!value) {
    OpBuilder at = OpBuilder::atBlockBegin(&entry);
    if (lastConstant)
      at.setInsertionPointAfter(lastConstant);
    lastConstant = arith::ConstantOp::create(at, ops.getLoc(), attribute);
    value = lastConstant->getResult(0);
  }
  return value;
}

Value Builder::materialize(Element element, Type type) {
  if (element.isStatic())
    return materialize(toAttribute(element, type));
  Value value = element.getPolynomial()->value;
  ImplicitLocOpBuilder at = getScalarBuilder();
  if (type.isInteger(1))
    return arith::CmpIOp::create(at, arith::CmpIPredicate::ne, value,
                                 materialize(Extent(0)));
  return type.isIndex() ? value : arith::IndexCastOp::create(at, type, value);
}

Value Builder::materialize(Extent extent) {
  return materialize(extent, ops.getIndexType());
}

SmallVector<OpFoldResult> Builder::toMixed(ArrayRef<Extent> extents) {
  return llvm::map_to_vector(extents, [&](Extent extent) -> OpFoldResult {
    if (extent.isStatic())
      return ops.getIndexAttr(extent.getStatic());
    return materialize(extent);
  });
}

Value Builder::createElements(RankedTensorType type, const Elements &elements) {
  Type element = type.getElementType();
  if (!isStatic(elements.values)) {
    // These are operands of an op on tensors, and so outside any body.
    llvm::SaveAndRestore outside(body, static_cast<OpenBody *>(nullptr));
    SmallVector<Value> values;
    for (int64_t i : llvm::seq(type.getNumElements()))
      values.push_back(materialize(elements[i], element));
    return tensor::FromElementsOp::create(ops, type, values);
  }
  if (auto real = dyn_cast<FloatType>(element))
    return materialize(DenseElementsAttr::get(
        type, llvm::map_to_vector(elements.values, [&](Element x) {
          APFloat value(toReal(x));
          bool losesInfo = false;
          value.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                        &losesInfo);
          return value;
        })));
  unsigned bits = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  return materialize(DenseElementsAttr::get(
      type, llvm::map_to_vector(elements.values, [&](Element x) {
        return APInt(64, x.getStatic()).trunc(bits);
      })));
}

Tensor Builder::createConstant(DataType type, ArrayRef<Extent> shape,
                               std::vector<Element> elements) {
  RankedTensorType result = getType(type, shape);
  if (!result)
    return {};
  for (Element &element : elements)
    element = narrow(element, result.getElementType());
  Value value = createElements(result, {elements});
  folder.define(value, std::move(elements));
  return wrap(value, type, shape);
}

/// Whether running `op` is better than storing its result: it repeats a few
/// elements many times, or its result is written to.
static bool isCheaperThanConstant(Operation *op, const Elements &elements) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (isa<linalg::FillOp, arith::ConstantOp, tensor::FromElementsOp>(op) ||
      !type.hasStaticShape())
    return true;
  if (type.getNumElements() <= limits::plainElements)
    return false;
  if (!isStatic(elements.values))
    return true;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return generic && !elements.isSplat() &&
         llvm::hasSingleElement(*generic.getBody());
}

void Builder::finish(Block &block) {
  for (Operation *op = block.empty() ? nullptr : &block.back(); op;) {
    const Elements *elements =
        op->getNumResults() == 1 && !op->use_empty() &&
                isa<TensorType>(op->getResult(0).getType())
            ? folder.lookup(op->getResult(0))
            : nullptr;
    if (elements && !isCheaperThanConstant(op, *elements)) {
      ops.setInsertionPoint(op);
      ops.setLoc(op->getLoc());
      op->getResult(0).replaceAllUsesWith(createElements(
          cast<RankedTensorType>(op->getResult(0).getType()), *elements));
    }
    Operation *previous = op->getPrevNode();
    if (isOpTriviallyDead(op)) {
      op->walk([&](Operation *inner) {
        for (Value result : inner->getResults())
          folder.forget(result);
      });
      op->erase();
    } else {
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          finish(inner);
      previous = op->getPrevNode();
    }
    op = previous;
  }
}

void Builder::finish() { finish(entry); }

} // namespace graft::onnx
