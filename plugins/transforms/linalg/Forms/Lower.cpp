#include "Rewriting/Operands.h"
#include "Rewriting/Trial.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"

#include "Lower.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::SoftmaxOp;

/// The search for a maximum starts from NaN.
static Outcome requireFloatsOfOneKind(SoftmaxOp op, const Target &target) {
  ShapedType input = op.getInputOperandType();
  ShapedType output = op.getOutputOperandType();
  auto element = dyn_cast<FloatType>(input.getElementType());
  if (element && APFloat::semanticsHasNaN(element.getFloatSemantics()) &&
      APFloat::semanticsHasSignedRepr(element.getFloatSemantics()) &&
      element == output.getElementType() &&
      isa<TensorType>(input) == isa<TensorType>(output))
    return Outcome::success();
  return target.refuse("expected two tensors or two buffers of one float type, "
                       "got ")
         << input << " and " << output;
}

/// Writes on buffers the four steps that MLIR writes on tensors, and returns
/// the last. The input may be the output.
static Operation *decomposeOnBuffers(RewriterBase &rewriter, SoftmaxOp op) {
  Location loc = op.getLoc();
  Value input = op.getInput(), output = op.getOutput();
  int64_t dim = op.getDimension();
  SmallVector<OpFoldResult> sizes = memref::getMixedSizes(rewriter, loc, input);
  AffineMap all = rewriter.getMultiDimIdentityMap(sizes.size());
  sizes.erase(sizes.begin() + dim);
  // Holds the maximum of each row, and later its sum.
  Value rows = createScratch(rewriter, loc, input, sizes);

  using Body = function_ref<Value(ValueRange)>;
  auto compute = [&](ValueRange inputs, Value init, Body body) {
    SmallVector<AffineMap> maps;
    for (Value operand : inputs)
      maps.push_back(operand == rows ? all.dropResult(dim) : all);
    maps.push_back(init == rows ? all.dropResult(dim) : all);
    SmallVector kinds(all.getNumDims(), utils::IteratorType::parallel);
    if (init == rows)
      kinds[dim] = utils::IteratorType::reduction;
    return linalg::GenericOp::create(
        rewriter, loc, inputs, init, maps, kinds,
        [&](OpBuilder &, Location, ValueRange elements) {
          linalg::YieldOp::create(rewriter, loc, body(elements));
        });
  };
  auto reduce = [&](arith::AtomicRMWKind kind, Value source) {
    Value start = arith::getIdentityValue(kind, getElementTypeOrSelf(source),
                                          rewriter, loc);
    linalg::FillOp::create(rewriter, loc, start, rows);
    compute(source, rows, [&](ValueRange x) {
      return arith::getReductionOp(kind, rewriter, loc, x[0], x[1]);
    });
  };

  reduce(arith::AtomicRMWKind::maxnumf, input);
  compute({input, rows}, output, [&](ValueRange x) -> Value {
    return math::ExpOp::create(
        rewriter, loc, arith::SubFOp::create(rewriter, loc, x[0], x[1]));
  });
  reduce(arith::AtomicRMWKind::addf, output);
  Operation *last = compute(rows, output, [&](ValueRange x) -> Value {
    return arith::DivFOp::create(rewriter, loc, x[1], x[0]);
  });
  memref::DeallocOp::create(rewriter, loc, rows);
  rewriter.eraseOp(op);
  return last;
}

Outcome ops::DecomposeInterfaceOp::applyToOne(TransformRewriter &rewriter,
                                              linalg::AggregatedOpInterface op,
                                              ResultList &results,
                                              Target &target) {
  if (auto softmax = dyn_cast<SoftmaxOp>(*op)) {
    GRAFT_CHECK(requireFloatsOfOneKind(softmax, target));
    if (softmax.hasPureBufferSemantics()) {
      results.push_back(decomposeOnBuffers(rewriter, softmax));
      return Outcome::success();
    }
  }

  Trial trial(rewriter, target, "decomposed");
  // MLIR takes the input's type for the output's.
  if (auto softmax = dyn_cast<SoftmaxOp>(trial.getCopy())) {
    refineShape(rewriter, softmax.getInputMutable(),
                softmax.getOutputOperandType().getShape());
    refineShape(rewriter, softmax.getOutputMutable(),
                softmax.getInputOperandType().getShape());
  }
  FailureOr<SmallVector<Value>> values =
      trial.getCopy<linalg::AggregatedOpInterface>().decomposeOperation(
          rewriter);
  if (failed(values) || values->size() != op->getNumResults())
    return trial.refuse();
  rewriter.replaceOp(trial.getCopy(), *values);
  SetVector<Operation *> sources;
  for (Value value : *values)
    if (Operation *source = value.getDefiningOp())
      sources.insert(source);
  results.push_back(ResultList::Entry::of(sources));
  return trial.commit();
}

Outcome ops::ConvertToLoopsOp::applyToOne(TransformRewriter &rewriter,
                                          TilingInterface op,
                                          ResultList &results, Target &target) {
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
    return target.refuse("expected an op on buffers, got one on tensors");
  Rollback rollback(rewriter);
  Operation *copy = exposeInitRead(rewriter, rewriter.clone(*op));
  FailureOr<SmallVector<scf::ForOp>> loops =
      scf::lowerToLoopsUsingSCFForOp(rewriter, cast<TilingInterface>(copy));
  rewriter.eraseOp(copy);
  if (failed(loops) || failed(rollback.verifyCreated()))
    return rollback.refuse(target, "turned into loops");
  rollback.commit();
  rewriter.eraseOp(op);
  results.push_back(ResultList::Entry::of(*loops));
  return Outcome::success();
}
