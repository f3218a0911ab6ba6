#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include "ReadNumbers.ops.inc"

using namespace mlir;
using namespace graft;

static Result<Target::Sizes> read(ops::ReadNumbersOp op, Target &target) {
  IntRange range;
  if (op.getMinAttr())
    range.min = op.getMinAttr().getInt();
  if (op.getMaxAttr())
    range.max = op.getMaxAttr().getInt();
  SmallVector<OpFoldResult> sources(op.getSources());
  StringRef reader = op.getReader();
  if (reader.starts_with("packed") && sources.size() != 1)
    return target.refuse("expected one source");

  if (reader == "size")
    return target.readSizes(sources, "size", range);
  if (reader == "packed_sizes")
    return target.readPackedSizes(sources.front(), "size", range);

  Target::Ints ints;
  if (reader == "int") {
    GRAFT_TRY(ints, target.readInts(sources, "number", range));
  } else if (reader == "packed_ints") {
    GRAFT_TRY(ints, target.readPackedInts(sources.front(), "number", range));
  } else if (reader == "named_int") {
    GRAFT_TRY(ints.emplace_back(), target.readNamedInt("number", range));
  } else if (reader == "named_ints") {
    GRAFT_TRY(ints, target.readNamedInts("number", range));
  } else {
    return target.refuse("unknown reader '" + reader + "'");
  }
  return getAsIndexOpFoldResult(op.getContext(), ints);
}

Outcome ops::ReadNumbersOp::applyToOne(TransformRewriter &, Operation *op,
                                       ResultList &, Target &target) {
  GRAFT_TRY(Target::Sizes numbers, read(*this, target));
  InFlightDiagnostic remark = mlir::emitRemark(op->getLoc(), "read [");
  llvm::interleaveComma(numbers, remark, [&](OpFoldResult number) {
    if (auto attribute = dyn_cast<Attribute>(number))
      remark << cast<IntegerAttr>(attribute).getInt();
    else
      remark << "a value";
  });
  remark << "]";
  return Outcome::success();
}
