#include "Sizes/SizeResults.h"
#include "Tiling/IdleThreads.h"
#include "Tiling/IndexFacts.h"
#include "Tiling/Tiler.h"
#include "graft/Analysis/AffineRules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

/// `custom<Length>`: an operand, or an integer.
static ParseResult
parseLength(OpAsmParser &parser,
            std::optional<OpAsmParser::UnresolvedOperand> &operand,
            IntegerAttr &literal) {
  int64_t length = ShapedType::kDynamic;
  OpAsmParser::UnresolvedOperand name;
  OptionalParseResult parsed = parser.parseOptionalOperand(name);
  if (parsed.has_value())
    operand = name;
  else
    parsed = parser.parseInteger(length);
  literal = parser.getBuilder().getI64IntegerAttr(length);
  return *parsed;
}

static void printLength(OpAsmPrinter &printer, Operation *, Value operand,
                        IntegerAttr literal) {
  if (operand)
    printer << operand;
  else
    printer << literal.getInt();
}

#include "Split.ops.inc"

LogicalResult ops::SplitOp::verify() {
  bool isDynamic = ShapedType::isDynamic(getStaticChunkSizesAttr().getInt());
  if (isDynamic != static_cast<bool>(getDynamicChunkSizes()))
    return emitOpError("expected either a number or an operand after 'after'");
  return success();
}

/// The lengths of the parts that may have iterations, but for the last part.
static Result<Target::Sizes> readLengths(ops::SplitOp split,
                                         const Target &target) {
  StringRef what = "length of a part";
  OpFoldResult source = split.getStaticChunkSizesAttr();
  if (Value operand = split.getDynamicChunkSizes())
    source = operand;
  GRAFT_TRY(Target::Sizes lengths,
            split.getMultiway() && isa<Value>(source)
                ? target.readPackedSizes(source, what, IntRange::nonNegative())
                : target.readSizes(source, what, IntRange::nonNegative()));

  Target::Sizes kept;
  for (OpFoldResult length : lengths) {
    int64_t bound = getConstantUpperBound(length).value_or(1);
    if (bound < 0)
      return target.refuse("expected the " + what +
                           " to be at least 0, got a value of at most " +
                           Twine(bound));
    if (bound > 0)
      kept.push_back(length);
  }
  return kept;
}

/// Refuses unless `op` can be computed in parts along `loop`, one after
/// another.
static Outcome checkParts(LinalgOp op, unsigned loop, ArrayRef<int64_t> extents,
                          ArrayRef<OpFoldResult> lengths,
                          const Target &target) {
  int64_t unit = 0;
  for (OpFoldResult length : lengths)
    unit = std::gcd(unit, getKnownDivisor(length));
  SmallVector<LoopTiling> cuts =
      llvm::map_to_vector(extents, LoopTiling::whole);
  cuts[loop] = LoopTiling::every(unit, extents[loop]);
  GRAFT_CHECK(requireSliceable(cast<TilingInterface>(*op), cuts, target));

  Target::Ints nest = {loop};
  llvm::append_range(nest, llvm::seq(op.getNumLoops()));
  return requireLegalLoopOrder(op, nest, target);
}

/// Whether an index steps by more than 1 along `loop`. MLIR then gives a part
/// with no iterations a slice of negative size.
static bool hasStrideAlong(LinalgOp op, unsigned loop) {
  bool found = false;
  for (AffineMap map : op.getIndexingMapsArray())
    map.walkExprs([&](AffineExpr part) {
      found |=
          part.getKind() == AffineExprKind::Mul && part.isFunctionOfDim(loop);
    });
  return found;
}

static Result<SmallVector<Operation *>>
splitOne(ops::SplitOp split, RewriterBase &rewriter, const Target &target) {
  auto op = dyn_cast<LinalgOp>(target.getOp());
  if (!op)
    return target.refuse("transform applied to the wrong op kind: expected an "
                         "op that implements LinalgOp, got '")
           << target.getOp()->getName() << "'";
  GRAFT_TRY(int64_t loop, readDimension(op, target));
  GRAFT_TRY(Target::Sizes lengths, readLengths(split, target));
  Target::Ints extents = getStaticLoopExtents(cast<TilingInterface>(*op));
  if (lengths.empty() || llvm::is_contained(extents, 0) ||
      (ShapedType::isStatic(extents[loop]) &&
       getConstantIntValue(lengths.front()) >= extents[loop]))
    return SmallVector<Operation *>{op};
  GRAFT_CHECK(checkParts(op, loop, extents, lengths, target));

  // MLIR's splitOp replaces what it is given. It gets a copy, and a stand-in
  // for the users collects the new values.
  Rollback rollback(rewriter);
  rewriter.setInsertionPoint(op);
  auto rest = cast<TilingInterface>(rewriter.clone(*op));
  auto users = UnrealizedConversionCastOp::create(
      rewriter, op.getLoc(), rewriter.getNoneType(), rest->getResults());
  SmallVector<Operation *> parts;
  for (OpFoldResult length : lengths) {
    rewriter.setInsertionPoint(rest);
    auto [head, tail] = linalg::splitOp(rewriter, rest, loop, length);
    if (!head)
      return rollback.refuse(target, "split");
    parts.push_back(head);
    rest = tail;
    if (!rest)
      break;
  }
  if (rest)
    parts.push_back(rest);
  if (hasStrideAlong(op, loop))
    (void)rollback.walkCreated([&](Operation *created) {
      guardSlice(rewriter, created);
      return success();
    });
  if (failed(rollback.verifyCreated()))
    return rollback.refuse(target, "split");
  rollback.commit();

  rewriter.replaceOp(op, users.getInputs());
  rewriter.eraseOp(users);
  for (Operation *&part : parts)
    part = exposeIndexOffsets(rewriter, part);
  return parts;
}

Outcome ops::SplitOp::apply(TransformRewriter &rewriter,
                            TransformResults &results, TransformState &state) {
  SmallVector<Operation *> targets(state.getPayloadOps(getTarget()));
  GRAFT_CHECK(checkNestedConsumption(*this, targets));
  Step step(*this, state, targets.size());
  SmallVector<Diagnostic> refusals;
  // Each part, with its position among those of its target.
  DenseMap<Operation *, std::pair<size_t, size_t>> places;

  for (auto [index, op] : llvm::enumerate(targets)) {
    // The parts of an op in the body of `op` end with `op`.
    SmallVector<Operation *> nested;
    op->walk([&](LinalgOp inner) { nested.push_back(inner); });
    AffineLegalizer legalizer(rewriter);
    OpBuilder::InsertionGuard guard(rewriter);
    auto parts = splitOne(*this, rewriter, Target(step, op, index));
    if (!parts.succeeded()) {
      parts.takeFailure().takeDiagnostics(refusals);
      continue;
    }
    for (Operation *inner : nested)
      places.erase(inner);
    for (auto [position, part] : llvm::enumerate(parts.takeValue()))
      places[part] = {position, index};
  }

  SmallVector<Operation *> parts(places.keys());
  llvm::sort(parts, [&](Operation *left, Operation *right) {
    return places.at(left) < places.at(right);
  });
  results.set(cast<OpResult>(getSplitList()), parts);
  return refusals.empty() ? Outcome::success()
                          : Outcome::silenceableFailure(std::move(refusals));
}

LogicalResult ops::MultiTileSizesOp::verify() {
  return verifySizeResults(*this);
}

void ops::MultiTileSizesOp::getEffects(EffectList &effects) {
  getSizeEffects(*this, effects);
}

/// The two sizes and the split point. Unlike MLIR's computeMultiTileSizes, this
/// neither divides by zero nor aborts for any extent. It creates no ops if the
/// extent is an attribute.
static Target::Sizes computeSizes(OpBuilder &builder, Location loc,
                                  OpFoldResult extent, int64_t targetSize,
                                  int64_t divisor) {
  AffineExpr x, y;
  bindSymbols(builder.getContext(), x, y);
  auto apply = [&](AffineExpr expr, ArrayRef<OpFoldResult> operands) {
    return affine::makeComposedFoldedAffineApply(builder, loc, expr, operands);
  };
  // Everything is counted in units of the divisor, of which there is at
  // least 1.
  OpFoldResult units = affine::makeComposedFoldedAffineMax(
      builder, loc,
      AffineMap::get(0, 1,
                     {x.floorDiv(divisor), builder.getAffineConstantExpr(1)},
                     builder.getContext()),
      extent);
  OpFoldResult numTiles =
      apply(x.ceilDiv(llvm::divideCeilSigned(targetSize, divisor)), units);
  OpFoldResult low = apply(x.floorDiv(y) * divisor, {units, numTiles});
  OpFoldResult numLow = apply(y - x % y, {units, numTiles});
  return {low, apply(x + divisor, low), apply(x * y, {low, numLow})};
}

Outcome ops::MultiTileSizesOp::applyToOne(TransformRewriter &rewriter,
                                          LinalgOp op, ResultList &results,
                                          Target &target) {
  GRAFT_TRY(int64_t loop, readDimension(op, target));
  GRAFT_TRY(int64_t targetSize,
            target.readNamedInt("target_size", IntRange::positive()));
  int64_t divisor = 1;
  if (target.findNamed("divisor")) {
    // The second size is at least twice the divisor.
    GRAFT_TRY(divisor, target.readNamedInt(
                           "divisor", {.min = 1, .max = IntRange().max / 2}));
  }
  Rollback rollback(rewriter);
  GRAFT_TRY(OpFoldResult extent, getExtent(rewriter, op, loop, target));
  if (int64_t known = getConstantIntValue(extent).value_or(0);
      known % divisor != 0)
    return target.refuse(
        "expected the extent to be a multiple of the divisor " +
        Twine(divisor) + ", got " + Twine(known));
  for (OpFoldResult size :
       computeSizes(rewriter, op.getLoc(), extent, targetSize, divisor)) {
    GRAFT_TRY(auto result, makeSizeResult(rewriter, size, target));
    results.push_back(result);
  }
  rollback.commit();
  return Outcome::success();
}
