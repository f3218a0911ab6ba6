#include "Convolution/Windows.h"
#include "Rewriting/Trial.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "Winograd.ops.inc"

using namespace mlir;
using namespace mlir::linalg;
using namespace graft;

/// The transforms multiply by fractions of both signs.
static Outcome requireFloats(Operation *op, const Target &target) {
  for (Type type : op->getOperandTypes()) {
    auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
    if (!element ||
        !APFloat::semanticsHasSignedRepr(element.getFloatSemantics()))
      return target.refuse("expected signed floats as elements, got ") << type;
  }
  return Outcome::success();
}

static Outcome requireFilterOf(int64_t taps, LinalgOp op,
                               const Target &target) {
  ArrayRef<int64_t> window = op.getShape(op.getDpsInputOperand(1)).slice(1, 2);
  auto [least, most] = std::minmax(window[0], window[1]);
  if (most == taps && (least == taps || least == 1))
    return Outcome::success();
  return target.refuse("expected a filter with ")
         << taps << " taps in one or both directions, got "
         << op->getOperand(1).getType();
}

/// Puts a cast that changes nothing before each operand that is a slice. MLIR
/// would not pad a slice of a padded tensor, whatever the rest of that holds.
static SmallVector<tensor::CastOp> hideSlices(RewriterBase &rewriter,
                                              Operation *op) {
  SmallVector<tensor::CastOp> casts;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!operand.get().getDefiningOp<tensor::ExtractSliceOp>())
      continue;
    casts.push_back(tensor::CastOp::create(
        rewriter, op->getLoc(), operand.get().getType(), operand.get()));
    rewriter.modifyOpInPlace(op, [&] { operand.set(casts.back()); });
  }
  return casts;
}

/// Converts the inputs to the element type of the init, as the body of `conv`
/// does. MLIR would transform each in its own type, and round it again.
static void convertInputs(RewriterBase &rewriter, LinalgOp conv) {
  Type element = getElementTypeOrSelf(conv.getDpsInits()[0]);
  for (OpOperand *input : conv.getDpsInputOperands()) {
    if (getElementTypeOrSelf(input->get()) == element)
      continue;
    Value empty = tensor::EmptyOp::create(rewriter, conv.getLoc(),
                                          conv.getShape(input), element);
    auto copy = CopyOp::create(rewriter, conv.getLoc(), input->get(), empty);
    rewriter.modifyOpInPlace(conv, [&] { input->set(copy->getResult(0)); });
  }
}

Outcome ops::WinogradConv2DOp::applyToOne(TransformRewriter &rewriter,
                                          Conv2DNhwcFhwcOp op,
                                          ResultList &results, Target &target) {
  GRAFT_TRY(int64_t number,
            target.readNamedInt(
                "fmr", {.min = 0, .max = getMaxEnumValForWinogradConv2DFmr()}));
  auto fmr = static_cast<WinogradConv2DFmr>(number);
  GRAFT_CHECK(requireStaticLoops(op, target));
  GRAFT_CHECK(requireFloats(op, target));
  GRAFT_CHECK(requireUnitSteps(op, "strides", target));
  GRAFT_CHECK(requireUnitSteps(op, "dilations", target));
  GRAFT_CHECK(
      requireFilterOf(getFmrFromWinogradConv2DFmr(fmr).second, op, target));

  Trial trial(rewriter, target, "computed by Winograd's algorithm");
  auto conv = trial.getCopy<Conv2DNhwcFhwcOp>();
  makeOperandsStatic(rewriter, conv, /*trimsInput=*/true);
  convertInputs(rewriter, conv);
  SmallVector<tensor::CastOp> casts = hideSlices(rewriter, conv);
  FailureOr<Operation *> last = winogradConv2D(rewriter, conv, fmr);
  if (failed(last))
    return trial.refuse();
  for (tensor::CastOp cast : casts)
    rewriter.replaceOp(cast, cast.getSource());
  results.push_back(*last);
  return trial.commit();
}

namespace {

/// How the decomposition of one kind of transform walks over its operands.
struct Decomposition {
  /// The operand that has the height and the width of one matrix, and the first
  /// of those two dimensions.
  Value matrices;
  unsigned heightDim;
  /// For each loop, outermost first, the tensor and the dimension that bound
  /// it.
  SmallVector<std::pair<Value, unsigned>> bounds;
};

} // namespace

static std::optional<Decomposition> describeDecomposition(Operation *op) {
  if (auto filter = dyn_cast<WinogradFilterTransformOp>(op)) {
    Value taps = filter.getFilter();
    return Decomposition{taps, 1, {{taps, 0}, {taps, 3}}};
  }
  if (auto input = dyn_cast<WinogradInputTransformOp>(op)) {
    Value images = input.getInput(), tiles = input.getOutput();
    return Decomposition{
        tiles, 0, {{tiles, 2}, {tiles, 3}, {images, 0}, {images, 3}}};
  }
  if (auto output = dyn_cast<WinogradOutputTransformOp>(op)) {
    Value tiles = output.getValue();
    return Decomposition{
        tiles, 0, {{tiles, 2}, {tiles, 3}, {tiles, 4}, {tiles, 5}}};
  }
  return std::nullopt;
}

static FailureOr<Operation *> decompose(RewriterBase &rewriter, Operation *op) {
  if (auto filter = dyn_cast<WinogradFilterTransformOp>(op))
    return decomposeWinogradFilterTransformOp(rewriter, filter);
  if (auto input = dyn_cast<WinogradInputTransformOp>(op))
    return decomposeWinogradInputTransformOp(rewriter, input);
  return decomposeWinogradOutputTransformOp(
      rewriter, cast<WinogradOutputTransformOp>(op));
}

/// MLIR takes the marker of a dynamic extent for a number.
static void repairBounds(RewriterBase &rewriter, scf::ForOp loop,
                         const Decomposition &decomposition) {
  rewriter.setInsertionPoint(loop);
  for (auto [tensor, dim] : decomposition.bounds) {
    if (cast<ShapedType>(tensor.getType()).isDynamicDim(dim))
      rewriter.replaceOp(
          loop.getUpperBound().getDefiningOp(),
          tensor::DimOp::create(rewriter, loop.getLoc(), tensor, dim));
    loop = dyn_cast<scf::ForOp>(loop.getBody()->front());
  }
}

/// MLIR has the matrices in f32 only. All their entries are 240ths, so wider
/// types get their digits back.
static void refineMatrices(RewriterBase &rewriter, Operation *loop) {
  loop->walk([&](arith::ConstantOp constant) {
    auto matrix = dyn_cast<DenseFPElementsAttr>(constant.getValue());
    if (!matrix || matrix.getType().getElementTypeBitWidth() <= 32)
      return;
    auto refine = [](const APFloat &entry) {
      APFloat denominator(entry.getSemantics(), 240);
      APFloat numerator = entry * denominator;
      numerator.roundToIntegral(APFloat::rmNearestTiesToEven);
      return (numerator / denominator).bitcastToAPInt();
    };
    rewriter.modifyOpInPlace(constant, [&] {
      constant.setValueAttr(matrix.mapValues(matrix.getElementType(), refine));
    });
  });
}

Outcome ops::DecomposeWinogradOp::applyToOne(TransformRewriter &rewriter,
                                             Operation *op, ResultList &results,
                                             Target &target) {
  std::optional<Decomposition> decomposition = describeDecomposition(op);
  if (!decomposition)
    return target.refuse("expected a Winograd transform, got '")
           << op->getName() << "'";
  GRAFT_CHECK(requireFloats(op, target));
  auto matrices = cast<ShapedType>(decomposition->matrices.getType());
  if (!ShapedType::isStaticShape(
          matrices.getShape().slice(decomposition->heightDim, 2)))
    return target.refuse("expected matrices of a static height and width, got ")
           << matrices;

  Trial trial(rewriter, target, "decomposed");
  FailureOr<Operation *> loop = decompose(rewriter, trial.getCopy());
  if (failed(loop))
    return trial.refuse();
  repairBounds(rewriter, cast<scf::ForOp>(*loop), *decomposition);
  refineMatrices(rewriter, *loop);
  results.push_back(*loop);
  return trial.commit();
}
