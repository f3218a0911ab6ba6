#include "Tensors/Folder.h"

#include "Limits.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace graft::onnx {

using Values = std::optional<std::vector<Element>>;

/// Work of this size is always done: it is the arithmetic on shapes.
constexpr int64_t smallSteps = 1024;

const Elements *Folder::lookup(Value tensor) const {
  auto found = known.find(tensor);
  return found == known.end() ? nullptr : found->second.get();
}

std::optional<Element> Folder::lookupScalar(Value scalar) const {
  if (const Elements *elements = lookup(scalar))
    return (*elements)[0];
  if (FloatAttr real; matchPattern(scalar, m_Constant(&real)))
    return fromReal(real.getValue().convertToDouble());
  if (IntegerAttr integer; matchPattern(scalar, m_Constant(&integer)))
    return narrow(integer.getValue().getZExtValue(), scalar.getType());
  return symbols.lookup(scalar);
}

void Folder::define(Value tensor, std::vector<Element> values) {
  if (!values.empty() && llvm::all_equal(values))
    values = {values.front()};
  if (!values.empty())
    known[tensor] = std::make_shared<Elements>(Elements{std::move(values)});
}

bool Folder::reserve(int64_t steps, int64_t elements) {
  if (steps <= smallSteps && elements <= limits::plainElements)
    return true;
  if (elements > limits::foldedElements ||
      elements > limits::heldElements - numHeld ||
      steps > limits::foldingSteps - numSteps)
    return false;
  numSteps += steps;
  numHeld += elements;
  return true;
}

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

/// Calls `visit` on each point in row-major order, while it returns true.
static bool forEachPoint(ArrayRef<int64_t> shape,
                         function_ref<bool(ArrayRef<int64_t>)> visit) {
  SmallVector<int64_t> point(shape.size());
  for (int64_t left = ShapedType::getNumElements(shape); left > 0; --left) {
    if (!visit(point))
      return false;
    for (size_t i = point.size(); i-- > 0;) {
      if (++point[i] < shape[i])
        break;
      point[i] = 0;
    }
  }
  return true;
}

namespace {
/// The position of an element, as a linear function of a point.
struct Layout {
  int64_t operator()(ArrayRef<int64_t> point) const {
    int64_t position = offset;
    for (size_t i = 0; i < point.size(); ++i)
      position += point[i] * strides[i];
    return position;
  }

  int64_t offset = 0;
  SmallVector<int64_t> strides;
};

/// One op of a body, which sets one register from others.
struct Step {
  ScalarFunction function;
  SmallVector<size_t, 4> operands;
  Type type;
};
} // namespace

static Layout getLayout(Value whole, ArrayRef<int64_t> offsets,
                        ArrayRef<int64_t> steps = {}) {
  Layout layout{0, computeSuffixProduct(getShape(whole))};
  layout.offset = layout(offsets);
  for (auto [stride, step] : llvm::zip(layout.strides, steps))
    stride *= step;
  return layout;
}

static Layout getLayout(Value operand, AffineMap map) {
  Layout dense = getLayout(operand, ArrayRef<int64_t>()), layout;
  for (unsigned loop : llvm::seq(map.getNumDims())) {
    SmallVector<int64_t> point(map.getNumDims());
    point[loop] = 1;
    layout.strides.push_back(dense(map.compose(point)));
  }
  return layout;
}

static ScalarFunction getExtraction(const Folder &folder,
                                    tensor::ExtractOp op) {
  const Elements *source = folder.lookup(op.getTensor());
  if (!source || !op.getTensor().getType().hasStaticShape())
    return nullptr;
  return [source, shape = getShape(op.getTensor())](
             ArrayRef<Element> indices) -> std::optional<Element> {
    int64_t position = 0;
    for (auto [at, extent] : llvm::zip(indices, shape)) {
      if (!at.isStatic() || at.getStatic() < 0 || at.getStatic() >= extent)
        return std::nullopt;
      position = position * extent + at.getStatic();
    }
    return (*source)[position];
  };
}

static Values evaluate(Folder &folder, linalg::LinalgOp op) {
  // The registers: the point, the block's arguments, and other values.
  Block &body = *op.getBlock();
  size_t numLoops = op.getNumLoops();
  std::vector<Element> registers(numLoops + body.getNumArguments());
  DenseMap<Value, size_t> places;
  SmallVector<const Elements *> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    BlockArgument argument = op.getMatchingBlockArgument(&operand);
    operands.push_back(folder.lookup(operand.get()));
    if ((!operands.back() && !argument.use_empty()) ||
        ShapedType::isDynamicShape(getShape(operand.get())))
      return std::nullopt;
    places[argument] = numLoops + argument.getArgNumber();
  }
  auto find = [&](Value value) -> std::optional<size_t> {
    if (places.contains(value))
      return places[value];
    std::optional<Element> element = folder.lookupScalar(value);
    if (!element)
      return std::nullopt;
    registers.push_back(*element);
    return places[value] = registers.size() - 1;
  };
  SmallVector<std::pair<Step, size_t>> steps;
  for (Operation &inner : body.without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(inner)) {
      places[index] = index.getDim();
      continue;
    }
    auto extract = dyn_cast<tensor::ExtractOp>(inner);
    Step step{extract ? getExtraction(folder, extract)
                      : getScalarFunction(&inner),
              {},
              inner.getResult(0).getType()};
    if (!step.function)
      return std::nullopt;
    for (Value operand : inner.getOperands().drop_front(extract ? 1 : 0)) {
      std::optional<size_t> place = find(operand);
      if (!place)
        return std::nullopt;
      step.operands.push_back(*place);
    }
    steps.emplace_back(std::move(step), registers.size());
    places[inner.getResult(0)] = registers.size();
    registers.emplace_back();
  }
  std::optional<size_t> yielded = find(body.getTerminator()->getOperand(0));

  SmallVector<int64_t> loops = op.getStaticLoopRanges();
  uint64_t work = steps.size() + 1;
  for (int64_t extent : loops)
    work = llvm::SaturatingMultiply<uint64_t>(work, extent);
  int64_t count = ShapedType::getNumElements(getShape(op->getResult(0)));
  if (!yielded || !folder.reserve(std::min<uint64_t>(work, INT64_MAX), count))
    return std::nullopt;

  SmallVector<Layout> layouts;
  for (OpOperand &operand : op->getOpOperands())
    layouts.push_back(
        getLayout(operand.get(), op.getMatchingIndexingMap(&operand)));
  std::vector<Element> result(count);
  if (const Elements *init = operands.pop_back_val())
    for (int64_t i : llvm::seq(count))
      result[i] = (*init)[i];
  SmallVector<Element> arguments;
  bool isKnown = forEachPoint(loops, [&](ArrayRef<int64_t> point) {
    llvm::copy(point, registers.begin());
    for (size_t i : llvm::seq(operands.size()))
      if (operands[i])
        registers[numLoops + i] = (*operands[i])[layouts[i](point)];
    Element &total = result[layouts.back()(point)];
    registers[numLoops + operands.size()] = total;
    for (auto &[step, place] : steps) {
      arguments.clear();
      for (size_t operand : step.operands)
        arguments.push_back(registers[operand]);
      // Each symbolic element costs ops, so only shapes may have them.
      if (work > smallSteps && !isStatic(arguments))
        return false;
      std::optional<Element> element = step.function(arguments);
      if (!element)
        return false;
      registers[place] = narrow(*element, step.type);
    }
    total = registers[*yielded];
    return true;
  });
  return isKnown ? Values(std::move(result)) : std::nullopt;
}

/// Copies all of `piece` into `result`, to the positions of `layout`.
static bool place(const Folder &folder, Value piece, const Layout &layout,
                  std::vector<Element> &result) {
  const Elements *source = folder.lookup(piece);
  size_t next = 0;
  return source && forEachPoint(getShape(piece), [&](ArrayRef<int64_t> point) {
           result[layout(point)] = (*source)[next++];
           return true;
         });
}

/// For the ops that only move elements. All shapes are static.
static Values rearrange(Folder &folder, Operation *op) {
  Value whole = op->getResult(0);
  int64_t count = ShapedType::getNumElements(getShape(whole));
  const Elements *first = folder.lookup(op->getOperand(0));
  if (!first || !folder.reserve(count, count))
    return std::nullopt;
  std::vector<Element> result(count);
  bool isKnown =
      TypeSwitch<Operation *, bool>(op)
          .Case([&](tensor::ExtractSliceOp slice) {
            if (!slice.getOffsets().empty())
              return false;
            Layout layout =
                getLayout(slice.getSource(), slice.getStaticOffsets(),
                          slice.getStaticStrides());
            size_t next = 0;
            return forEachPoint(getShape(whole), [&](ArrayRef<int64_t> point) {
              result[next++] = (*first)[layout(point)];
              return true;
            });
          })
          .Case([&](tensor::ConcatOp concat) {
            SmallVector<int64_t> offsets(concat.getRank());
            return llvm::all_of(concat.getInputs(), [&](Value piece) {
              Layout layout = getLayout(whole, offsets);
              offsets[concat.getDim()] += getShape(piece)[concat.getDim()];
              return place(folder, piece, layout, result);
            });
          })
          .Case([&](tensor::PadOp pad) {
            std::optional<Element> value =
                folder.lookupScalar(pad.getConstantPaddingValue());
            if (!value || pad->getNumOperands() != 1)
              return false;
            llvm::fill(result, *value);
            return place(folder, pad.getSource(),
                         getLayout(whole, pad.getStaticLow()), result);
          });
  return isKnown ? Values(std::move(result)) : std::nullopt;
}

static Values evaluateScalar(const Folder &folder, Operation *op) {
  auto extract = dyn_cast<tensor::ExtractOp>(op);
  ScalarFunction function =
      extract ? getExtraction(folder, extract) : getScalarFunction(op);
  if (!function)
    return std::nullopt;
  SmallVector<Element> arguments;
  for (Value operand : op->getOperands().drop_front(extract ? 1 : 0)) {
    std::optional<Element> element = folder.lookupScalar(operand);
    if (!element)
      return std::nullopt;
    arguments.push_back(*element);
  }
  if (std::optional<Element> element = function(arguments))
    return std::vector{narrow(*element, op->getResult(0).getType())};
  return std::nullopt;
}

void Folder::visit(Operation *op) {
  if (!op || op->getNumResults() != 1 || op->getNumOperands() == 0 ||
      known.contains(op->getResult(0)))
    return;
  Value result = op->getResult(0);
  auto isDynamic = [](Type type) {
    return isa<ShapedType>(type) && !cast<ShapedType>(type).hasStaticShape();
  };
  bool hasStaticShapes = llvm::none_of(op->getOperandTypes(), isDynamic) &&
                         !isDynamic(result.getType());
  std::shared_ptr<const Elements> first = known.lookup(op->getOperand(0));
  bool isView =
      isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::CastOp>(op);
  bool keepsElements =
      first &&
      (first->isSplat()
           ? isView || isa<tensor::ExtractSliceOp, linalg::TransposeOp>(op)
           : isView && hasStaticShapes);
  Values values;
  if (!isa<ShapedType>(result.getType())) {
    values = evaluateScalar(*this, op);
  } else if (isa<linalg::FillOp>(op)) {
    if (std::optional<Element> element = lookupScalar(op->getOperand(0)))
      values = std::vector{*element};
  } else if (keepsElements) {
    known[result] = first;
  } else if (!hasStaticShapes) {
    return;
  } else if (isa<tensor::ExtractSliceOp, tensor::ConcatOp, tensor::PadOp>(op)) {
    values = rearrange(*this, op);
  } else if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    values = evaluate(*this, structured);
  }
  if (values)
    define(result, std::move(*values));
}

} // namespace graft::onnx
