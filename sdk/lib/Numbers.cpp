// Target's readers of integers and sizes.

#include "graft/Target.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace graft;
using transform::MappedValue;

static std::string describe(IntRange range) {
  if (range.min > range.max)
    return "in an empty range";
  if (range.min == range.max)
    return std::to_string(range.min);
  if (range.max == IntRange::any().max)
    return range.min == 1 ? "positive"
                          : "at least " + std::to_string(range.min);
  if (range.min == IntRange::any().min)
    return "at most " + std::to_string(range.max);
  return "from " + std::to_string(range.min) + " to " +
         std::to_string(range.max);
}

/// The element of `mapped` that belongs to `target`.
static Result<MappedValue> pick(const Target &target,
                                ArrayRef<MappedValue> mapped, StringRef what) {
  size_t numTargets = target.getStep().getNumTargets();
  if (mapped.size() == 1)
    return mapped.front();
  if (mapped.size() == numTargets)
    return mapped[target.getIndex()];
  Outcome refusal = target.refuse("expected one value for the " + what);
  if (numTargets != 1)
    refusal << ", or one for each of the " << numTargets << " targets";
  return std::move(refusal) << ", got " << mapped.size();
}

static Result<MappedValue> resolve(const Target &target, OpFoldResult source,
                                   StringRef what) {
  if (auto attribute = dyn_cast<Attribute>(source))
    return MappedValue(attribute);
  return pick(target, target.getStep().getMapped(cast<Value>(source)), what);
}

/// The elements of an array attribute; nothing for any other attribute.
static std::optional<SmallVector<MappedValue>> unpack(MappedValue element) {
  auto attribute = dyn_cast<Attribute>(element);
  if (auto array = dyn_cast_if_present<DenseI64ArrayAttr>(attribute))
    attribute = Builder(array.getContext()).getI64ArrayAttr(array);
  else if (auto array = dyn_cast_if_present<DenseI32ArrayAttr>(attribute))
    attribute = Builder(array.getContext()).getI32ArrayAttr(array);
  if (auto array = dyn_cast_if_present<ArrayAttr>(attribute))
    return llvm::to_vector_of<MappedValue>(array);
  return std::nullopt;
}

static Result<SmallVector<MappedValue>>
resolveList(const Target &target, OpFoldResult source, StringRef what) {
  if (auto operand = dyn_cast<Value>(source)) {
    ArrayRef<MappedValue> mapped = target.getStep().getMapped(operand);
    if (mapped.empty() || !unpack(mapped.front()))
      return llvm::to_vector(mapped);
  }
  GRAFT_TRY(MappedValue list, resolve(target, source, what));
  if (std::optional<SmallVector<MappedValue>> elements = unpack(list))
    return std::move(*elements);
  return target.refuse("expected an array for the " + what + ", got ")
         << cast<Attribute>(list);
}

static Result<int64_t> toInt(const Target &target, Attribute attribute,
                             StringRef what, IntRange range) {
  auto integer = dyn_cast<IntegerAttr>(attribute);
  if (!integer || isa<BoolAttr>(attribute))
    return target.refuse("expected the " + what + " to be an integer, got ")
           << attribute;
  APSInt number(integer.getValue(), integer.getType().isUnsignedInteger());
  std::optional<int64_t> value = number.tryExtValue();
  if (!value)
    return target.refuse("expected the " + what + " to fit in 64 bits, got ")
           << attribute;
  if (ShapedType::isDynamic(*value))
    return target.refuse("expected the " + what +
                         " to be a number, got the marker of a dynamic size");
  if (*value < range.min || *value > range.max)
    return target.refuse("expected the " + what + " to be " + describe(range) +
                         ", got " + Twine(*value));
  return *value;
}

/// An attribute as it is; an op or a value as a payload value.
static Result<OpFoldResult> toPayload(const Target &target, MappedValue element,
                                      StringRef what) {
  if (auto attribute = dyn_cast<Attribute>(element))
    return OpFoldResult(attribute);
  if (auto value = dyn_cast<Value>(element))
    return OpFoldResult(value);
  auto *op = cast<Operation *>(element);
  if (op->getNumResults() != 1)
    return target.refuse("expected the " + what +
                         " to come from an op with one result, got '")
           << op->getName() << "' with " << op->getNumResults();
  return OpFoldResult(op->getResult(0));
}

/// The attribute that `number` is, or is the constant of; null if neither.
static Attribute getConstant(OpFoldResult number) {
  auto constant = dyn_cast<Attribute>(number);
  if (!constant)
    matchPattern(cast<Value>(number), m_Constant(&constant));
  return constant;
}

static Outcome refuseValue(const Target &target, Value value,
                           const Twine &message) {
  Outcome refusal = target.refuse(message);
  refusal.attachNote(value.getLoc()) << "defined here";
  return refusal;
}

static Result<int64_t> elementToInt(const Target &target, MappedValue element,
                                    StringRef what, IntRange range) {
  GRAFT_TRY(OpFoldResult number, toPayload(target, element, what));
  if (Attribute constant = getConstant(number))
    return toInt(target, constant, what, range);
  return refuseValue(target, cast<Value>(number),
                     "expected the " + what +
                         " to be a constant, got a value computed at run time");
}

/// Whether an op inserted just before `user` could use `value`.
static bool isAvailableAt(Value value, Operation *user) {
  if (Operation *definer = value.getDefiningOp();
      definer && definer->isAncestor(user))
    return false;
  Region *region = user->getParentRegion();
  while (region && region != value.getParentRegion()) {
    if (region->getParentOp()->hasTrait<OpTrait::IsIsolatedFromAbove>())
      return false;
    region = region->getParentRegion();
  }
  return region && DominanceInfo().properlyDominates(value, user);
}

static Result<OpFoldResult> elementToSize(const Target &target,
                                          MappedValue element, StringRef what,
                                          IntRange range) {
  GRAFT_TRY(OpFoldResult number, toPayload(target, element, what));
  auto value = dyn_cast<Value>(number);
  bool isIndex = value && value.getType().isIndex();
  bool isUsable = isIndex && isAvailableAt(value, target.getOp());

  if (Attribute constant = getConstant(number)) {
    GRAFT_TRY(int64_t size, toInt(target, constant, what, range));
    if (isUsable)
      return number;
    return OpFoldResult(Builder(constant.getContext()).getIndexAttr(size));
  }
  if (!isIndex)
    return refuseValue(target, value,
                       "expected the " + what + " to have type index, got ")
           << value.getType();
  if (!isUsable)
    return refuseValue(target, value,
                       "expected the " + what +
                           " to be defined before the target, in its scope");
  return number;
}

/// Reads each of `sources` with `read`, and stops at the first failure.
template <typename List, typename Sources, typename Read>
static Result<List> readEach(const Sources &sources, Read read) {
  List list;
  for (auto source : sources) {
    GRAFT_TRY(auto element, read(source));
    list.push_back(element);
  }
  return list;
}

Result<int64_t> Target::readInt(OpFoldResult source, StringRef what,
                                IntRange range) const {
  GRAFT_TRY(MappedValue element, resolve(*this, source, what));
  return elementToInt(*this, element, what, range);
}

Result<OpFoldResult> Target::readSize(OpFoldResult source, StringRef what,
                                      IntRange range) const {
  GRAFT_TRY(MappedValue element, resolve(*this, source, what));
  return elementToSize(*this, element, what, range);
}

Result<Target::Ints> Target::readInts(ArrayRef<OpFoldResult> sources,
                                      StringRef what, IntRange range) const {
  return readEach<Ints>(sources, [&](OpFoldResult source) {
    return readInt(source, what, range);
  });
}

Result<Target::Sizes> Target::readSizes(ArrayRef<OpFoldResult> sources,
                                        StringRef what, IntRange range) const {
  return readEach<Sizes>(sources, [&](OpFoldResult source) {
    return readSize(source, what, range);
  });
}

Result<Target::Ints> Target::readPackedInts(OpFoldResult source, StringRef what,
                                            IntRange range) const {
  GRAFT_TRY(auto elements, resolveList(*this, source, what));
  return readEach<Ints>(elements, [&](MappedValue element) {
    return elementToInt(*this, element, what, range);
  });
}

Result<Target::Sizes> Target::readPackedSizes(OpFoldResult source,
                                              StringRef what,
                                              IntRange range) const {
  GRAFT_TRY(auto elements, resolveList(*this, source, what));
  return readEach<Sizes>(elements, [&](MappedValue element) {
    return elementToSize(*this, element, what, range);
  });
}

OpFoldResult Target::findNamed(StringRef name) const {
  Operation *transformOp = step->getTransformOp();
  if (auto names = transformOp->getAttrOfType<ArrayAttr>("param_names")) {
    OperandRange params = transformOp->getOperands().take_back(names.size());
    for (auto [known, param] : llvm::zip_equal(names, params))
      if (cast<StringAttr>(known) == name)
        return param;
  }
  return transformOp->getAttr(name);
}

Result<int64_t> Target::readNamedInt(StringRef name, IntRange range) const {
  if (OpFoldResult source = findNamed(name))
    return readInt(source, name, range);
  return refuse("expected '" + name + "', as an attribute or in params(...)");
}

Result<Target::Ints> Target::readNamedInts(StringRef name,
                                           IntRange range) const {
  if (OpFoldResult source = findNamed(name))
    return readPackedInts(source, name, range);
  return Ints();
}
