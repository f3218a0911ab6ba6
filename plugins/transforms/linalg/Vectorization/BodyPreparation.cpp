// Scalar rewrites that steer MLIR's vectorizer around its faults.

#include "Tiling/IndexFacts.h"
#include "Vectorization/Vectorizer.h"
#include "graft/Analysis/Combiners.h"
#include "graft/Analysis/Hazards.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

namespace {

/// The type that the vectorizer gives a value of the body.
enum class Form { Scalar, LastLoopOnly, AllLoops };

/// What a value of the body is, across the lanes of a vector.
struct Lanes {
  Form form = Form::Scalar;
  /// The growth from one lane to the next along the last loop, if the value
  /// varies in no other way.
  std::optional<int64_t> stride = 0;
  /// Whether the value is a `linalg.index`, or a sum with one as a term.
  bool addsIndex = false;
};

class Preparer {
public:
  Preparer(RewriterBase &rewriter, LinalgOp op, const VectorOptions &options)
      : rewriter(rewriter), op(op), options(options), loc(op.getLoc()),
        extents(op.getStaticLoopRanges()),
        sizes(options.sizes.empty() ? extents : options.sizes) {}

  void run() {
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
      if (!op.isScalar(operand))
        lanes[op.getMatchingBlockArgument(operand)] = unknownLanes;
    SmallVector<Operation *> body(llvm::make_pointer_range(*op.getBlock()));
    for (Operation *inner : body)
      for (Value result : inner->getResults()) {
        Lanes ofResult = analyze(inner);
        lanes[result] = ofResult;
      }

    for (unsigned index : llvm::seq(op.getNumDpsInits()))
      widenContribution(index);
    for (Operation *inner : body) {
      rewriter.setInsertionPoint(inner);
      if (OpOperand *divisor = getTrappingOperand(inner))
        guardDivisor(*divisor);
      else if (auto extract = dyn_cast<tensor::ExtractOp>(inner))
        guardExtract(extract);
    }
  }

private:
  static constexpr Lanes unknownLanes = {Form::AllLoops, std::nullopt};

  Lanes analyze(Operation *inner) const {
    if (auto index = dyn_cast<linalg::IndexOp>(inner)) {
      bool isLast = index.getDim() + 1 == extents.size();
      Lanes result = {isLast && extents.size() > 1 ? Form::LastLoopOnly
                                                   : Form::AllLoops,
                      std::nullopt, true};
      if (extents[index.getDim()] == 1 || !isWide(index.getDim()))
        result.stride = 0;
      else if (isLast)
        result.stride = 1;
      return result;
    }
    bool isSum = isa<arith::AddIOp>(inner);
    Lanes result;
    if (isa<tensor::ExtractOp>(inner))
      result.form = Form::AllLoops;
    for (Value operand : inner->getOperands()) {
      Lanes term = lanes.lookup(operand);
      result.form = std::max(result.form, term.form);
      result.addsIndex |= isSum && term.addsIndex;
      if (result.stride && (term.stride == 0 || (isSum && term.stride == 1)))
        *result.stride += *term.stride;
      else
        result.stride = std::nullopt;
    }
    return result;
  }

  bool isScalable(unsigned loop) const {
    return !options.scalable.empty() && options.scalable[loop];
  }

  bool isWide(unsigned loop) const {
    return sizes[loop] > 1 || isScalable(loop);
  }

  /// Whether some lanes along `loop` may lie past its extent.
  bool hasSpareLanes(unsigned loop) const {
    if (ShapedType::isDynamic(extents[loop]))
      return !options.assumesExactSizes;
    return sizes[loop] != extents[loop] || isScalable(loop);
  }

  /// Makes `operand` depend on `loop` in form, though not in value.
  void tieToLoop(OpOperand &operand, unsigned loop) {
    Value index = linalg::IndexOp::create(rewriter, loc, loop);
    Value always = arith::CmpIOp::create(
        rewriter, loc, arith::CmpIPredicate::eq, index, index);
    set(operand, arith::SelectOp::create(rewriter, loc, always, operand.get(),
                                         operand.get()));
  }

  void set(OpOperand &operand, Value value) {
    rewriter.modifyOpInPlace(operand.getOwner(), [&] { operand.set(value); });
  }

  /// The vectorizer reduces exactly when a contribution is a vector of another
  /// shape than its accumulator, which is right only if it spans all loops.
  void widenContribution(unsigned index) {
    std::optional<Combiner> combiner = findCombiner(op, index);
    bool isReduced =
        !op.getMatchingIndexingMap(op.getDpsInitOperand(index)).isPermutation();
    if (isReduced) {
      if (lanes.lookup(combiner->contribution->get()).form == Form::AllLoops)
        return;
      rewriter.setInsertionPoint(combiner->op);
      return tieToLoop(*combiner->contribution, 0);
    }
    for (Operation *user :
         llvm::to_vector(op.getRegionOutputArgs()[index].getUsers()))
      for (OpOperand &operand : user->getOpOperands())
        if (user->getNumResults() != 0 &&
            lanes.lookup(operand.get()).form == Form::LastLoopOnly) {
          rewriter.setInsertionPoint(user);
          tieToLoop(operand, 0);
        }
  }

  /// Masks cover memory accesses and reductions, but no arithmetic.
  void guardDivisor(OpOperand &divisor) {
    if (isSafeDivisor(divisor.get()))
      return;
    for (unsigned loop : llvm::seq(extents.size())) {
      if (!hasSpareLanes(loop))
        continue;
      Value isActive = arith::CmpIOp::create(
          rewriter, loc, arith::CmpIPredicate::ult,
          linalg::IndexOp::create(rewriter, loc, loop), createExtent(loop));
      Value one = arith::ConstantOp::create(
          rewriter, loc, rewriter.getOneAttr(divisor.get().getType()));
      set(divisor,
          arith::SelectOp::create(rewriter, loc, isActive, divisor.get(), one));
    }
  }

  Value createExtent(unsigned loop) {
    OpBuilder::InsertionGuard guard(rewriter);
    rewriter.setInsertionPoint(op);
    Value operand;
    unsigned dim = 0;
    // With projected permutations for maps, each loop indexes an operand.
    (void)op.mapIterationSpaceDimToOperandDim(loop, operand, dim);
    return linalg::createOrFoldDimOp(rewriter, loc, operand, dim);
  }

  /// Whether the vectorizer could turn `extract` into a wrong or invalid
  /// `vector.transfer_read`. It tries one only for vectors with one wide
  /// dimension.
  bool isMisread(tensor::ExtractOp extract) const {
    ValueRange indices = extract.getIndices();
    if (indices.empty() ||
        llvm::count_if(sizes, [](int64_t size) { return size > 1; }) != 1)
      return false;
    // It takes the first lane of an index by flattening it to a row.
    if (sizes.back() == 1)
      return llvm::any_of(indices, [&](Value index) {
        return lanes.lookup(index).form == Form::AllLoops;
      });
    // It takes any sum with a loop's index for contiguous, and gives such a
    // read a mask with the rank of the loops.
    Lanes last = lanes.lookup(indices.back());
    if (!last.addsIndex || last.stride == 0)
      return false;
    bool isMasked = llvm::any_of(llvm::seq(sizes.size()), [&](unsigned loop) {
      return hasSpareLanes(loop);
    });
    return last.stride != 1 || (isMasked && indices.size() < sizes.size());
  }

  /// An index that is neither invariant nor a sum always gives a gather.
  void forceGather(tensor::ExtractOp extract) {
    const auto *loop =
        llvm::find_if(extents, [](int64_t extent) { return extent != 1; });
    if (loop != extents.end())
      tieToLoop(extract->getOpOperands().back(), loop - extents.begin());
  }

  /// The read of one element for all lanes has no mask, so it would run even in
  /// an empty loop.
  void guardExtract(tensor::ExtractOp extract) {
    if (isMisread(extract))
      return forceGather(extract);
    if (llvm::any_of(extract.getIndices(), [&](Value index) {
          return lanes.lookup(index).stride != 0;
        }))
      return;
    for (unsigned loop : llvm::seq(extents.size()))
      if (ShapedType::isDynamic(extents[loop]) && hasSpareLanes(loop) &&
          mayBeEmpty(op, loop) && mayTrap(extract))
        return tieToLoop(extract->getOpOperands().back(), loop);
  }

  RewriterBase &rewriter;
  LinalgOp op;
  const VectorOptions &options;
  Location loc;
  SmallVector<int64_t> extents;
  SmallVector<int64_t> sizes;
  /// A value that is missing here is a scalar.
  DenseMap<Value, Lanes> lanes;
};

} // namespace

LogicalResult graft::prepareBody(RewriterBase &rewriter, LinalgOp op,
                                 const VectorOptions &options) {
  OpBuilder::InsertionGuard guard(rewriter);
  for (auto apply : llvm::make_early_inc_range(
           op.getBlock()->getOps<affine::AffineApplyOp>())) {
    rewriter.setInsertionPoint(apply);
    Value value = affine::expandAffineExpr(
        rewriter, apply.getLoc(), apply.getAffineMap().getResult(0),
        apply.getDimOperands(), apply.getSymbolOperands());
    if (!value)
      return failure();
    rewriter.replaceOp(apply, value);
  }
  if (op.getNumLoops() != 0)
    Preparer(rewriter, op, options).run();
  return success();
}
