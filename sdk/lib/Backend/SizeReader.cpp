#include "SizeReader.h"

#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Elements.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;

static unsigned getWidth(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

SizeId SizeReader::toUnsigned(SizeId size, Type type) {
  unsigned width = getWidth(type);
  if (table.isNonNegative(size))
    return size;
  if (width < 63)
    return table.get(SizeMod, size, table.getConstant(int64_t{1} << width));
  unsignedOperands.push_back(size);
  return size;
}

SizeId SizeReader::wrap(SizeId size, Type type) {
  unsigned width = getWidth(type);
  if (width >= 63)
    return size;
  SizeId half = table.getConstant(width == 1 ? 0 : int64_t{1} << (width - 1));
  SizeId rest = table.get(SizeMod, table.get(SizeAdd, size, half),
                          table.getConstant(int64_t{1} << width));
  return table.get(SizeSub, rest, half);
}

SizeId SizeReader::select(SizeId condition, SizeId ifTrue, SizeId ifFalse) {
  SizeId opposite = table.get(SizeEqual, condition, table.getConstant(0));
  return table.get(SizeAdd, table.get(SizeMul, condition, ifTrue),
                   table.get(SizeMul, opposite, ifFalse));
}

SizeId SizeReader::isNegative(SizeId size) {
  SizeId zero = table.getConstant(0);
  return table.isNonNegative(size) ? zero : table.get(SizeLess, size, zero);
}

/// The unsigned comparison.
SizeId SizeReader::isBelow(SizeId a, SizeId b) {
  SizeId less = table.get(SizeLess, a, b);
  SizeId isMixed = table.get(SizeNotEqual, isNegative(a), isNegative(b));
  return table.getValue(isMixed) == 0 ? less
                                      : table.get(SizeNotEqual, less, isMixed);
}

SizeId SizeReader::divideToZero(SizeId a, SizeId b) {
  return select(table.get(SizeEqual, isNegative(a), isNegative(b)),
                table.get(SizeFloorDiv, a, b), table.get(SizeCeilDiv, a, b));
}

std::optional<SizeId> SizeReader::lookup(OpFoldResult integer) {
  auto value = dyn_cast<Value>(integer);
  if (value &&
      (!value.getType().isIntOrIndex() || getWidth(value.getType()) > 64))
    return std::nullopt;
  if (std::optional<int64_t> constant = getConstantIntValue(integer))
    return table.getConstant(
        value && value.getType().isInteger(1) ? *constant != 0 : *constant);
  auto found = sizes.find(value);
  return found == sizes.end() ? std::nullopt : std::optional(found->second);
}

std::optional<SizeReader::Shape>
SizeReader::lookupAll(ArrayRef<OpFoldResult> integers) {
  Shape all;
  for (OpFoldResult integer : integers) {
    std::optional<SizeId> size = lookup(integer);
    if (!size)
      return std::nullopt;
    all.push_back(*size);
  }
  return all;
}

std::optional<SizeReader::Shape> SizeReader::lookupShape(Value buffer) {
  if (auto type = dyn_cast<MemRefType>(buffer.getType());
      type && type.hasStaticShape())
    return lookupAll(
        getAsIndexOpFoldResult(type.getContext(), type.getShape()));
  auto found = shapes.find(buffer);
  return found == shapes.end() ? std::nullopt : std::optional(found->second);
}

std::optional<SizeReader::Shape> SizeReader::readShape(Operation *op) {
  using Result = std::optional<Shape>;
  return TypeSwitch<Operation *, Result>(op)
      .Case<memref::AllocOp, memref::AllocaOp, memref::ViewOp>([&](auto alloc) {
        ValueRange dynamic =
            op->getOperands().drop_front(isa<memref::ViewOp>(op) ? 2 : 0);
        MemRefType type = alloc.getType();
        return lookupAll(getMixedValues(
            type.getShape(), dynamic.take_front(type.getNumDynamicDims()),
            op->getContext()));
      })
      .Case([&](memref::ReinterpretCastOp view) {
        return lookupAll(view.getMixedSizes());
      })
      .Case([&](memref::ExpandShapeOp view) {
        return lookupAll(view.getMixedOutputShape());
      })
      .Case<memref::CastOp, memref::AssumeAlignmentOp>(
          [&](auto) { return lookupShape(op->getOperand(0)); })
      .Case([&](memref::TransposeOp view) -> Result {
        Result source = lookupShape(view.getIn());
        if (!source)
          return source;
        return Shape(
            applyPermutationMap<SizeId>(view.getPermutation(), *source));
      })
      .Case([&](memref::SubViewOp view) {
        llvm::SmallBitVector dropped = findDroppedDims(view);
        SmallVector<OpFoldResult> kept;
        for (auto [position, size] : llvm::enumerate(view.getMixedSizes()))
          if (!dropped[position])
            kept.push_back(size);
        return lookupAll(kept);
      })
      .Case([&](memref::CollapseShapeOp view) -> Result {
        Result source = lookupShape(view.getSrc());
        if (!source)
          return source;
        Shape shape;
        for (const auto &group : view.getReassociationIndices()) {
          shape.push_back(table.getConstant(1));
          for (int64_t dim : group)
            shape.back() = table.get(SizeMul, shape.back(), (*source)[dim]);
        }
        return shape;
      })
      .Default(Result());
}

SizeId SizeReader::readAffine(AffineExpr expr, unsigned numDims,
                              ArrayRef<SizeId> operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return table.getConstant(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[numDims + symbol.getPosition()];
  // In the order of AffineExprKind.
  static constexpr SizeOp ops[] = {SizeAdd, SizeMul, SizeMod, SizeFloorDiv,
                                   SizeCeilDiv};
  auto binary = cast<AffineBinaryOpExpr>(expr);
  SizeId left = readAffine(binary.getLHS(), numDims, operands);
  return table.get(ops[static_cast<int>(expr.getKind())], left,
                   readAffine(binary.getRHS(), numDims, operands));
}

/// The arith and index dialects name an op alike, as `divsi` and `divs`.
std::optional<SizeId> SizeReader::readBinary(Operation *op, SizeId a,
                                             SizeId b) {
  Type type = op->getOperand(0).getType();
  StringRef name = op->getName().stripDialect();
  name.consume_back("i");
  if (name == "cmp") {
    auto compare = dyn_cast<arith::CmpIOp>(op);
    name = compare ? stringifyEnum(compare.getPredicate())
                   : stringifyEnum(cast<index::CmpOp>(op).getPred());
    if (name.contains('g') != (type.isInteger(1) && name.front() == 's'))
      std::swap(a, b);
    if (name.front() == 'u')
      return name.back() == 't'
                 ? isBelow(a, b)
                 : table.get(SizeEqual, isBelow(b, a), table.getConstant(0));
    return table.get(name == "eq"         ? SizeEqual
                     : name == "ne"       ? SizeNotEqual
                     : name.back() == 't' ? SizeLess
                                          : SizeLessEqual,
                     a, b);
  }
  if (type.isInteger(1)) {
    if (!llvm::is_contained({"and", "or", "xor"}, name))
      return std::nullopt;
    return table.get(name == "and"  ? SizeMin
                     : name == "or" ? SizeMax
                                    : SizeNotEqual,
                     a, b);
  }
  if (name == "divs")
    return divideToZero(a, b);
  if (name == "rems")
    return table.get(SizeSub, a, table.get(SizeMul, divideToZero(a, b), b));
  if (name == "minu" || name == "maxu")
    return select(name == "minu" ? isBelow(a, b) : isBelow(b, a), a, b);
  if (name.starts_with("sh")) {
    std::optional<int64_t> bits = table.getValue(b);
    if (!bits || *bits < 0 || *bits > 62)
      return std::nullopt;
    b = table.getConstant(int64_t{1} << *bits);
  }
  auto sizeOp = StringSwitch<std::optional<SizeOp>>(name)
                    .Case("add", SizeAdd)
                    .Case("sub", SizeSub)
                    .Cases({"mul", "shl"}, SizeMul)
                    .Cases({"floordivs", "divu", "shrs", "shru"}, SizeFloorDiv)
                    .Cases({"ceildivs", "ceildivu"}, SizeCeilDiv)
                    .Case("remu", SizeMod)
                    .Case("mins", SizeMin)
                    .Case("maxs", SizeMax)
                    .Default(std::nullopt);
  if (!sizeOp)
    return std::nullopt;
  if (name.back() == 'u') {
    a = toUnsigned(a, type);
    b = toUnsigned(b, type);
  }
  return wrap(table.get(*sizeOp, a, b), type);
}

std::optional<SizeId> SizeReader::readInteger(Operation *op) {
  if (auto dim = dyn_cast<memref::DimOp>(op)) {
    std::optional<Shape> shape = lookupShape(dim.getSource());
    std::optional<int64_t> index = dim.getConstantIndex();
    if (!shape || !index || static_cast<size_t>(*index) >= shape->size())
      return std::nullopt;
    return (*shape)[*index];
  }
  std::optional<Shape> operands =
      lookupAll(SmallVector<OpFoldResult>(op->getOperands()));
  if (!operands)
    return std::nullopt;
  if (AffineMap map = getAppliedMap(op)) {
    SizeOp combine = isa<affine::AffineMinOp>(op) ? SizeMin : SizeMax;
    std::optional<SizeId> result;
    for (AffineExpr expr : map.getResults()) {
      SizeId next = readAffine(expr, map.getNumDims(), *operands);
      result = result ? table.get(combine, *result, next) : next;
    }
    return result;
  }
  if (!isa_and_present<arith::ArithDialect, index::IndexDialect>(
          op->getDialect()))
    return std::nullopt;
  if (isa<arith::SelectOp>(op))
    return select((*operands)[0], (*operands)[1], (*operands)[2]);
  if (operands->size() == 2)
    return readBinary(op, (*operands)[0], (*operands)[1]);

  bool isUnsigned =
      isa<arith::ExtUIOp, arith::IndexCastUIOp, index::CastUOp>(op);
  if (!isUnsigned &&
      !isa<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp, index::CastSOp>(
          op))
    return std::nullopt;
  SizeId source = operands->front();
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  if (getWidth(to) <= getWidth(from))
    return wrap(source, to);
  if (isUnsigned)
    return toUnsigned(source, from);
  return from.isInteger(1) ? table.get(SizeSub, table.getConstant(0), source)
                           : source;
}

void SizeReader::read(Operation *op) {
  if (op->getNumResults() != 1)
    return;
  Value result = op->getResult(0);
  if (std::optional<Shape> shape = readShape(op))
    bindShape(result, *shape);
  else if (result.getType().isIntOrIndex())
    if (std::optional<SizeId> size = readInteger(op))
      bind(result, *size);
}
