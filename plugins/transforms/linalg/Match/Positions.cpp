#include "Match/Positions.h"

#include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.h"

using namespace mlir;
using namespace graft;

constexpr StringLiteral matcherName = "transform.graft.match.structured";

LogicalResult graft::verifyPredicatePlace(Operation *predicate) {
  Operation *parent = predicate->getParentOp();
  if (!parent || parent->getName().getStringRef() != matcherName)
    return predicate->emitOpError("expected to stand directly in '")
           << matcherName << "'";
  if (!llvm::is_contained(predicate->getBlock()->getArguments(),
                          predicate->getOperand(0)))
    return predicate->emitOpError(
        "expected the argument of the matcher's body as its operand");
  return success();
}

ParseResult graft::parsePositions(OpAsmParser &parser, DenseI64ArrayAttr &list,
                                  UnitAttr &isInverted, UnitAttr &isAll) {
  if (succeeded(parser.parseOptionalLSquare()))
    return failure(
        transform::parseTransformMatchDims(parser, list, isInverted, isAll) ||
        parser.parseRSquare());
  if (succeeded(parser.parseOptionalKeyword("except")))
    isInverted = parser.getBuilder().getUnitAttr();
  return success();
}

void graft::printPositions(OpAsmPrinter &printer, Operation *op,
                           DenseI64ArrayAttr list, UnitAttr isInverted,
                           UnitAttr isAll) {
  if (!list) {
    printer << (isInverted ? " except" : "");
    return;
  }
  printer << "[";
  transform::printTransformMatchDims(printer, op, list, isInverted, isAll);
  printer << "]";
}

LogicalResult graft::verifyPositions(Operation *predicate,
                                     DenseI64ArrayAttr list) {
  bool isAll = predicate->hasAttr("is_all");
  if (predicate->getNumOperands() > 1) {
    if (list || isAll)
      return predicate->emitOpError(
          "expected positions in brackets or in params(...), got both");
    return success();
  }
  if (!list)
    return predicate->emitOpError(
        "expected positions, in brackets or in params(...)");
  return transform::verifyTransformMatchDimsOp(
      predicate, list, predicate->hasAttr("is_inverted"), isAll);
}

Result<int64_t> graft::resolvePosition(const Target &target, int64_t position,
                                       int64_t count, StringRef noun) {
  if (position >= -count && position < count)
    return position < 0 ? position + count : position;
  return target.refuse("expected an op with " + noun + " #" + Twine(position) +
                       ", got one with " + Twine(count) + " " + noun +
                       (count == 1 ? "" : "s"));
}

Result<Target::Ints> graft::readPositions(const Target &target, StringRef name,
                                          int64_t count, StringRef noun) {
  GRAFT_TRY(Target::Ints listed, target.readNamedInts(name));
  SmallVector<bool> isListed(count);
  for (int64_t &position : listed) {
    GRAFT_TRY(position, resolvePosition(target, position, count, noun));
    if (std::exchange(isListed[position], true))
      return target.refuse("expected distinct positions, got " + noun + " #" +
                           Twine(position) + " twice");
  }
  Operation *predicate = target.getStep().getTransformOp();
  if (!predicate->hasAttr("is_all") && !predicate->hasAttr("is_inverted"))
    return listed;
  Target::Ints rest;
  for (int64_t position : llvm::seq(count))
    if (!isListed[position])
      rest.push_back(position);
  return rest;
}
