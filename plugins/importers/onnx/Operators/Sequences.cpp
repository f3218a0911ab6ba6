// Lists of tensors within a graph. They exist only at import.

#include "Limits.h"
#include "Operators/Common.h"

namespace graft::onnx {

static Tensors getItems(Node &node) {
  node.check(node.input(0).getType() == DataType::Sequence,
             "expected a sequence, got a tensor");
  return Tensors(node.input(0).getItems());
}

/// Input `input` as a position in `items`, or at its end if `mayAppend`.
/// Nothing after an error.
static std::optional<size_t> getPosition(Node &node, size_t input,
                                         const Tensors &items, bool mayAppend) {
  int64_t count = std::ssize(items), last = mayAppend ? count : count - 1;
  int64_t position = node.getConstantInt(input, last);
  if (!node.check(position >= -count && position <= last && last >= 0,
                  "the position " + Twine(position) +
                      " is outside of a sequence of " + Twine(count)))
    return std::nullopt;
  return position < 0 ? position + count : position;
}

static Tensor convertAt(Node &node) {
  Tensors items = getItems(node);
  std::optional<size_t> position = getPosition(node, 1, items, false);
  return position ? items[*position] : Tensor();
}

static Tensor convertInsert(Node &node) {
  Tensors items = getItems(node);
  if (std::optional<size_t> position = getPosition(node, 2, items, true))
    items.insert(items.begin() + *position, node.input(1));
  return makeSequence(node, items);
}

static Tensor convertErase(Node &node) {
  Tensors items = getItems(node);
  if (std::optional<size_t> position = getPosition(node, 1, items, false))
    items.erase(items.begin() + *position);
  return makeSequence(node, items);
}

static Tensor convertLength(Node &node) {
  return fromExtents(node, DataType::Int64, {}, Extent(getItems(node).size()));
}

static Tensor convertConcatFromSequence(Node &node) {
  Tensors items = getItems(node);
  if (!node.check(!items.empty(), "the sequence is empty"))
    return {};
  bool addsAxis = node.getFlag("new_axis");
  int64_t axis =
      node.toAxis(node.getInt("axis"), items.front().getRank() + addsAxis);
  if (addsAxis)
    for (Tensor &item : items)
      item = unsqueeze(item, axis);
  return concat(items, axis);
}

static Tensor convertSplitToSequence(Node &node) {
  Tensor x = node.input(0), split = node.input(1);
  int64_t axis = node.getAxis(x, 0);
  Extent total = x.dim(axis), offset = 0;
  Shape sizes = split ? toExtents(split) : Shape{1};
  if (split.getRank() == 0 && !node.hasFailed()) {
    Extent each = sizes.pop_back_val(), count = ceilDiv(total, each);
    if (!node.check(count.isStatic() && each.isNonNegative() && each != 0 &&
                        count.getStatic() <= limits::listLength,
                    "expected a known number of at most " +
                        Twine(limits::listLength) + " pieces"))
      return {};
    for (int64_t i = 0; i < count.getStatic(); ++i)
      sizes.push_back(min(each, total - each * i));
  }
  Tensors items;
  for (Extent size : sizes) {
    items.push_back(split || node.getFlag("keepdims", true)
                        ? sliceAxis(x, axis, offset, size)
                        : take(x, axis, offset));
    offset = offset + size;
  }
  node.check(isEqual(offset, total), "pieces of " + toString(sizes) +
                                         " do not add up to " +
                                         toString(total));
  return makeSequence(node, items);
}

static Tensor convertMap(Node &node) {
  size_t count = getItems(node).size();
  SmallVector<Tensors> outputs(node.getNumOutputs());
  for (size_t i = 0; i < count && !node.hasFailed(); ++i) {
    Tensors arguments(node.getInputs());
    for (Tensor &x : arguments)
      if (x.getType() == DataType::Sequence &&
          node.check(x.getItems().size() == count,
                     "the sequences differ in length"))
        x = x.getItems()[i];
    Tensors results = node.run("body", arguments);
    node.check(results.size() == outputs.size(),
               "the body has another number of outputs");
    for (auto [items, result] : llvm::zip(outputs, results))
      items.push_back(result);
  }
  for (auto [i, items] : llvm::enumerate(outputs))
    node.setOutput(i, makeSequence(node, items));
  return node.getOutput(0);
}

static Tensor convertHasElement(Node &node) {
  return fromExtents(node, DataType::Bool, {},
                     Extent(static_cast<bool>(node.input(0))));
}

Family getSequences() {
  constexpr auto construct = [](Node &node) {
    return makeSequence(node, node.getInputs());
  };
  constexpr auto same = [](Node &node) { return node.input(0); };
  static constexpr Operator table[] = {
      {"ConcatFromSequence", 11, 1, 1, "axis new_axis",
       convertConcatFromSequence},
      {"Optional", 15, 1, 1, "type", same, "Not an empty one."},
      {"OptionalGetElement", 15, 1, 1, "", same},
      {"OptionalHasElement", 15, 0, 1, "", convertHasElement},
      {"SequenceAt", 11, 2, 2, "", convertAt},
      {"SequenceConstruct", 11, 1, many, "", construct},
      {"SequenceEmpty", 11, 0, 0, "dtype", construct},
      {"SequenceErase", 11, 1, 2, "", convertErase},
      {"SequenceInsert", 11, 2, 3, "", convertInsert},
      {"SequenceLength", 11, 1, 1, "", convertLength},
      {"SequenceMap", 17, 1, many, "body", convertMap},
      {"SplitToSequence", 11, 1, 2, "axis keepdims", convertSplitToSequence},
  };
  return {"Sequences and optionals", table};
}

} // namespace graft::onnx
