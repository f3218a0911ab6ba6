#include "Destinations/Contents.h"
#include "Rewriting/PaddedShapes.h"
#include "Rewriting/PaddingValues.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringSwitch.h"

#include "Pad.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Options = linalg::LinalgPaddingOptions;
using Values = SmallVector<Attribute>;

static std::optional<Options::CopyBackOp> parseCopyBack(StringRef name) {
  return llvm::StringSwitch<std::optional<Options::CopyBackOp>>(name)
      .Case("bufferization.materialize_in_destination",
            Options::CopyBackOp::BufferizationMaterializeInDestination)
      .Case("linalg.copy", Options::CopyBackOp::LinalgCopy)
      .Case("none", Options::CopyBackOp::None)
      .Default(std::nullopt);
}

LogicalResult ops::PadOp::verify() {
  for (int64_t flag : extractFromIntegerArrayAttr<int64_t>(getNofoldFlags()))
    if (flag != 0 && flag != 1)
      return emitOpError("expected nofold_flags of 0 or 1, got ") << flag;
  for (Attribute order : getTransposePaddings())
    if (!isPermutationVector(extractFromIntegerArrayAttr<int64_t>(order)))
      return emitOpError("expected permutations in transpose_paddings, got ")
             << order;
  if (!parseCopyBack(getCopyBackOp()))
    return emitOpError("expected copy_back_op to be 'none', 'linalg.copy' or "
                       "'bufferization.materialize_in_destination', got '")
           << getCopyBackOp() << "'";
  ArrayRef<int64_t> multiples = getStaticPadToMultipleOf();
  return verifyListOfOperandsOrIntegers(*this, "multiple", multiples.size(),
                                        multiples, getPadToMultipleOf());
}

static Result<Options> readOptions(ops::PadOp step, LinalgOp op,
                                   const Target &target) {
  Options options;
  GRAFT_TRY(options.paddingDimensions,
            target.readNamedInts("padding_dimensions",
                                 IntRange::below(op.getNumLoops())));
  GRAFT_TRY(Target::Ints multiples,
            target.readInts(getMixedValues(step.getStaticPadToMultipleOf(),
                                           step.getPadToMultipleOf(),
                                           step.getContext()),
                            "multiple", {.min = 1, .max = maxPaddingSize}));
  size_t count = options.paddingDimensions.size();
  if (!multiples.empty() && multiples.size() != count)
    return target.refuse("expected one multiple for each of the ")
           << count << " padding dimensions, got " << multiples.size();
  multiples.resize(count, 1);
  options.padToMultipleOf = multiples;
  for (auto [flag, type] :
       llvm::zip(extractFromIntegerArrayAttr<int64_t>(step.getNofoldFlags()),
                 op->getOperandTypes()))
    options.nofoldFlags.push_back(flag && isa<TensorType>(type));
  options.nofoldFlags.resize(op->getNumOperands());
  options.copyBackOp = *parseCopyBack(step.getCopyBackOp());
  return options;
}

/// Pads `operand` of the original op to `type`.
static Value createPad(RewriterBase &rewriter, OpOperand &operand,
                       RankedTensorType type, Value value,
                       const Options &options) {
  auto op = cast<LinalgOp>(operand.getOwner());
  SmallVector<Value> dynamicSizes;
  for (auto [dim, index] :
       llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
    if (!type.isDynamicDim(dim))
      continue;
    int64_t unit = 1;
    for (auto [loop, multiple] :
         llvm::zip_equal(options.paddingDimensions, *options.padToMultipleOf))
      if (index.isFunctionOfDim(loop))
        unit = multiple;
    dynamicSizes.push_back(affine::makeComposedAffineApply(
        rewriter, op.getLoc(),
        rewriter.getAffineSymbolExpr(0).ceilDiv(unit) * unit,
        {tensor::getMixedSize(rewriter, op.getLoc(), operand.get(), dim)}));
  }
  return tensor::createPadHighOp(
      type, operand.get(), value,
      options.nofoldFlags[operand.getOperandNumber()], op.getLoc(), rewriter,
      dynamicSizes);
}

/// MLIR skips the pad of a slice whose source looks padded already, though the
/// slice may lie elsewhere, or an op may have overwritten that padding. It also
/// cannot pad with poison. This gives such operands pads of their own.
static void repairPads(RewriterBase &rewriter, LinalgOp op, LinalgOp padded,
                       const PaddedLoops &loops, ArrayRef<Attribute> values,
                       const Options &options, const Target &target) {
  Values known(values);
  for (auto [operand, original, value] :
       llvm::zip_equal(padded->getOpOperands(), op->getOperands(), values)) {
    if (operand.get() == original)
      continue;
    auto pad = operand.get().getDefiningOp<tensor::PadOp>();
    auto createValue = [&] {
      return createElement(rewriter, op.getLoc(),
                           getElementTypeOrSelf(original), value);
    };
    if (pad && pad.getSource() == original) {
      if (!isa<ub::PoisonAttr>(value))
        continue;
      rewriter.setInsertionPoint(pad);
      Operation *yield = pad.getBody()->getTerminator();
      rewriter.replaceOp(yield->getOperand(0).getDefiningOp(), createValue());
      continue;
    }

    auto slice = original.getDefiningOp<tensor::ExtractSliceOp>();
    auto type = cast<RankedTensorType>(operand.get().getType());
    Attribute &assumed = known[operand.getOperandNumber()];
    if (!pad)
      assumed = nullptr;
    if (type.hasStaticShape() && slice.hasUnitStride() &&
        llvm::all_of(slice.getMixedOffsets(), isZeroInteger) &&
        isNeutralPadding(op, loops, known, target))
      continue;
    assumed = value;
    rewriter.setInsertionPoint(padded);
    Value fresh =
        createPad(rewriter, op->getOpOperand(operand.getOperandNumber()), type,
                  createValue(), options);
    rewriter.modifyOpInPlace(padded, [&] { operand.set(fresh); });
  }
}

/// Whether `tensor` comes from many Linalg ops in a row, each on the one
/// before.
static bool endsLongChain(Value tensor) {
  constexpr int maxLength = 64;
  for (int length = 0; length < maxLength; ++length) {
    auto op = tensor.getDefiningOp<LinalgOp>();
    if (!op)
      return false;
    tensor = op.getTiedOpOperand(cast<OpResult>(tensor))->get();
  }
  return true;
}

/// To reuse a pad, MLIR walks back through all the ops that have reused it.
/// With no copies back that is quadratic in a chain, so `pad` runs with the
/// long ones out of sight, and they start anew.
static LogicalResult withLongChainsHidden(LinalgOp op,
                                          function_ref<LogicalResult()> pad) {
  SmallVector<UnrealizedConversionCastOp> screens;
  for (Value operand : op->getOperands()) {
    auto slice = operand.getDefiningOp<tensor::ExtractSliceOp>();
    if (!slice || !endsLongChain(slice.getSource()))
      continue;
    OpBuilder builder(slice);
    screens.push_back(UnrealizedConversionCastOp::create(
        builder, slice.getLoc(), slice.getSourceType(), slice.getSource()));
    slice.getSourceMutable().set(screens.back().getResult(0));
  }
  LogicalResult result = pad();
  for (UnrealizedConversionCastOp screen : screens) {
    screen->replaceAllUsesWith(screen.getInputs());
    screen.erase();
  }
  return result;
}

Outcome ops::PadOp::applyToOne(TransformRewriter &rewriter, LinalgOp op,
                               ResultList &results, Target &target) {
  if (!op.hasPureTensorSemantics())
    return target.refuse("expected an op on tensors, got one on buffers");
  GRAFT_TRY(Options options, readOptions(*this, op, target));
  // No slice can be taken of an empty tensor.
  if (llvm::any_of(op->getResults(), hasNoElements)) {
    results.assign(getNumResults(), {});
    results[0] = op.getOperation();
    return Outcome::success();
  }

  bool roundsAtRunTime = getUsePrescribedTensorShapes();
  GRAFT_TRY(PaddedLoops loops, planLoops(op, options, roundsAtRunTime, target));
  Rollback rollback(rewriter);
  GRAFT_TRY(
      SmallVector<bool> isPadded,
      planOperands(rewriter, op, loops, roundsAtRunTime, options, target));
  GRAFT_TRY(Values values,
            choosePaddingValues(getPaddingValues(), op, loops, target));
  for (auto [number, value] : llvm::enumerate(values)) {
    Attribute plain =
        isa_and_present<ub::PoisonAttr>(value)
            ? getZeroElement(getElementTypeOrSelf(op->getOperand(number)))
            : value;
    if (!plain && isPadded[number])
      return target.refuse("expected a padding value for operand #")
             << number << ", got none";
    options.paddingValues.push_back(plain);
  }
  GRAFT_CHECK(requireNeutralPadding(op, loops, values, target));

  LinalgOp padded;
  SmallVector<Value> replacements;
  SmallVector<tensor::PadOp> pads;
  if (failed(withLongChainsHidden(op, [&] {
        return linalg::rewriteAsPaddedOp(rewriter, op, options, padded,
                                         replacements, pads);
      })))
    return rollback.refuse(target, "padded");
  repairPads(rewriter, op, padded, loops, values, options, target);
  if (failed(rollback.verifyCreated()) ||
      !llvm::equal(ValueRange(replacements).getTypes(), op->getResultTypes()))
    return rollback.refuse(target, "padded");
  rollback.commit();
  rewriter.replaceOp(op, replacements);

  SmallVector<Operation *> feeders, copies;
  for (Value operand : padded->getOperands())
    if (auto pad = operand.getDefiningOp<tensor::PadOp>())
      feeders.push_back(pad);
  if (options.copyBackOp != Options::CopyBackOp::None)
    for (Value replacement : replacements)
      copies.push_back(replacement.getDefiningOp());
  results.push_back(padded.getOperation());
  results.push_back(ResultList::Entry::of(feeders));
  results.push_back(ResultList::Entry::of(copies));
  return Outcome::success();
}
