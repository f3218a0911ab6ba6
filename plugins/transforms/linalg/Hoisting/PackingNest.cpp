#include "Hoisting/PackingNest.h"

#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Bounds.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace graft;
using presburger::BoundType;
using tensor::PadOp;

SmallVector<Operation *> PadSources::getOpsIn(scf::ForOp loop) const {
  SmallVector<Operation *> found = llvm::filter_to_vector(
      ops, [&](Operation *op) { return op->getParentOp() == loop; });
  llvm::sort(found, std::mem_fn(&Operation::isBeforeInBlock));
  return found;
}

/// Adds to `sources` all that `pending` are computed from.
static Outcome addSources(PadSources &sources, SmallVector<Value> pending,
                          Value accumulator, const Target &target) {
  scf::ForOp outermost = sources.loops.front();
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (value == accumulator || outermost.isDefinedOutsideOfLoop(value))
      continue;
    if (scf::ForOp loop = scf::getForInductionVarOwner(value);
        loop && loop.getInductionVar() == value) {
      if (sources.packed.insert(loop).second)
        pending.append(
            {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
      continue;
    }
    Operation *op = value.getDefiningOp();
    if (!op)
      return target.refuse("expected a pad that is computed without the "
                           "values that its loops carry");
    if (!sources.ops.insert(op))
      continue;
    if (!isMemoryEffectFree(op))
      return target.refuse("expected a pad that is computed without memory "
                           "effects, got one from '")
             << op->getName() << "'";
    llvm::append_range(pending, op->getOperands());
    visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
      pending.push_back(use->get());
    });
  }
  return Outcome::success();
}

/// Whether `op`, a source of a pad, is safe where the pad would not have run.
static bool isSpeculatableSource(Operation *op) {
  if (auto pad = dyn_cast<PadOp>(op))
    return llvm::all_of(pad.getBody()->without_terminator(),
                        [](Operation &nested) { return isPure(&nested); }) &&
           !mayTrap(pad);
  return isSpeculatable(op) && !mayTrap(op);
}

/// Whether the nest is safe where the pad would not have run. The step of an
/// inner loop need not be positive there.
static bool isSpeculatableNest(const PadSources &sources) {
  return llvm::all_of(sources.ops, isSpeculatableSource) &&
         llvm::all_of(llvm::drop_begin(sources.loops), [&](scf::ForOp loop) {
           return !sources.packed.contains(loop) ||
                  getConstantIntValue(loop.getStep());
         });
}

namespace {

/// For each block asked about, its first op that may not return. Hoisting a pad
/// neither adds nor removes such an op.
class Interruptions {
public:
  /// Whether an op before `pad` in the body of `loop` may not return.
  bool mayPrecede(PadOp pad, scf::ForOp loop) {
    Block *body = loop.getBody();
    auto [first, isNew] = firsts.try_emplace(body, nullptr);
    if (isNew)
      if (auto found = llvm::find_if(
              *body, [](Operation &op) { return mayNotReturn(&op); });
          found != body->end())
        first->second = &*found;
    return first->second &&
           first->second->isBeforeInBlock(body->findAncestorOpInBlock(*pad));
  }

private:
  DenseMap<Block *, Operation *> firsts;
};

} // namespace

Result<PadSources> graft::findPadSources(PadOp pad, ArrayRef<scf::ForOp> loops,
                                         Value accumulator,
                                         const Target &target) {
  PadSources sources;
  sources.loops.assign(loops);
  GRAFT_CHECK(addSources(sources, {pad.getResult()}, accumulator, target));
  auto isInterrupted = [&](scf::ForOp loop) {
    return target.getStep().getShared<Interruptions>().mayPrecede(pad, loop);
  };
  if (target.checksMeaning() && !isSpeculatableNest(sources) &&
      llvm::any_of(loops, isInterrupted))
    return target.refuse("expected a pad that cannot trap, or that no call or "
                         "assertion precedes in its loops");
  // The bounds of a loop add only loops around it.
  for (scf::ForOp loop : llvm::reverse(loops)) {
    if (sources.packed.contains(loop) || isKnownToIterate(loop) ||
        isSpeculatableNest(sources))
      continue;
    sources.tested.insert(loop);
    GRAFT_CHECK(addSources(sources,
                           {loop.getLowerBound(), loop.getUpperBound()},
                           accumulator, target));
  }
  return sources;
}

/// A bound of `index` that holds in all iterations of `outermost`, or null. It
/// looks through affine ops, so that a tile's size gives a constant.
static OpFoldResult createBound(OpBuilder &builder, Value index, BoundType kind,
                                scf::ForOp outermost) {
  auto isLeaf = [&](Value value, std::optional<int64_t>,
                    ValueBoundsConstraintSet &) {
    return outermost.isDefinedOutsideOfLoop(value) &&
           !getAppliedMap(value.getDefiningOp());
  };
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return builder.getIndexAttr(*constant);
  bool isOutside = outermost.isDefinedOutsideOfLoop(index);
  if (!isOutside ||
      (kind == BoundType::UB && index.getDefiningOp<affine::AffineMinOp>())) {
    FailureOr<OpFoldResult> bound = affine::reifyIndexValueBound(
        builder, index.getLoc(), kind, index, isLeaf, /*closedUB=*/true);
    if (succeeded(bound))
      return *bound;
  }
  return isOutside ? index : OpFoldResult();
}

/// How many steps lead from `from` to `to`, or past it.
static OpFoldResult countSteps(OpBuilder &builder, Location loc,
                               OpFoldResult from, OpFoldResult to,
                               OpFoldResult step) {
  AffineExpr end, start;
  bindDims(builder.getContext(), end, start);
  return affine::makeComposedFoldedAffineApply(
      builder, loc, (end - start).ceilDiv(builder.getAffineSymbolExpr(0)),
      {to, from, step});
}

static OpFoldResult createIterationNumber(OpBuilder &builder, scf::ForOp loop) {
  return countSteps(builder, loop.getLoc(), loop.getLowerBound(),
                    loop.getInductionVar(), loop.getStep());
}

/// A number of iterations that `loop` never exceeds.
static Result<Value> createMaxTripCount(OpBuilder &builder, scf::ForOp loop,
                                        scf::ForOp outermost,
                                        const Target &target) {
  Value step = loop.getStep();
  if (!step.getType().isIndex() || loop.getUnsignedCmp())
    return target.refuse("expected a signed index as the counter of a loop "
                         "that the pad varies with");
  OpFoldResult lower =
      createBound(builder, loop.getLowerBound(), BoundType::LB, outermost);
  OpFoldResult upper =
      createBound(builder, loop.getUpperBound(), BoundType::UB, outermost);
  if (!lower || !upper ||
      (!outermost.isDefinedOutsideOfLoop(step) && !getConstantIntValue(step)))
    return target.refuse("expected a fixed step and a bounded range in a loop "
                         "that the pad varies with");
  Location loc = loop.getLoc();
  // Where an outer loop does not run, the step may be anything.
  OpFoldResult divisor = getAsOpFoldResult(step);
  if (loop != outermost && isa<Value>(divisor))
    divisor = affine::makeComposedFoldedAffineMax(
        builder, loc, builder.getMultiDimIdentityMap(2),
        {divisor, builder.getIndexAttr(1)});
  OpFoldResult count = countSteps(builder, loc, lower, upper, divisor);
  if (!isProvable(lower, Bounds::LE, upper))
    count = affine::makeComposedFoldedAffineMax(
        builder, loc, builder.getMultiDimIdentityMap(2),
        {count, builder.getIndexAttr(0)});
  return getValueOrCreateConstantIndexOp(builder, loc, count);
}

namespace {

/// The part of a packed tensor that holds one value of the pad.
struct Entry {
  Entry(PadOp pad, ArrayRef<OpFoldResult> iterations,
        ArrayRef<int64_t> transpose)
      : type(pad.getResultType()), offsets(iterations) {
    if (!transpose.empty())
      type = type.clone(applyPermutation(type.getShape(), transpose));
    Builder builder(pad.getContext());
    offsets.append(type.getRank(), builder.getIndexAttr(0));
    strides.assign(offsets.size(), builder.getIndexAttr(1));
    sizes.assign(iterations.size(), builder.getIndexAttr(1));
    sizes.append(getAsIndexOpFoldResult(pad.getContext(), type.getShape()));
  }

  Value extract(OpBuilder &builder, Location loc, Value packed) const {
    return tensor::ExtractSliceOp::create(builder, loc, type, packed, offsets,
                                          sizes, strides);
  }

  RankedTensorType type;
  SmallVector<OpFoldResult> offsets, sizes, strides;
};

} // namespace

static Value createTranspose(OpBuilder &builder, Location loc, Value source,
                             Value init, ArrayRef<int64_t> order) {
  return linalg::TransposeOp::create(builder, loc, source, init, order)
      ->getResult(0);
}

static Result<Value> createEmptyPacked(OpBuilder &builder, PadOp pad,
                                       const PadSources &sources,
                                       ArrayRef<int64_t> transpose,
                                       const Target &target) {
  SmallVector<Value> counts;
  for (scf::ForOp loop : sources.loops)
    if (sources.packed.contains(loop)) {
      GRAFT_TRY(Value count, createMaxTripCount(builder, loop,
                                                sources.loops.front(), target));
      counts.push_back(count);
    }
  RankedTensorType type = Entry(pad, {}, transpose).type;
  SmallVector<int64_t> shape(counts.size(), ShapedType::kDynamic);
  llvm::append_range(shape, type.getShape());
  return Value(tensor::EmptyOp::create(builder, pad.getLoc(), type.clone(shape),
                                       counts));
}

Result<PackingNest> graft::buildPackingNest(RewriterBase &rewriter, PadOp pad,
                                            const PadSources &sources,
                                            ArrayRef<int64_t> transpose,
                                            const Target &target) {
  Location loc = pad.getLoc();
  rewriter.setInsertionPoint(sources.loops.front());
  GRAFT_TRY(Value packed,
            createEmptyPacked(rewriter, pad, sources, transpose, target));

  PackingNest nest;
  IRMapping copies;
  SmallVector<Operation *> levels;
  SmallVector<OpFoldResult> iterations;
  for (scf::ForOp loop : sources.loops) {
    if (sources.packed.contains(loop)) {
      auto copy = scf::ForOp::create(
          rewriter, loc, copies.lookupOrDefault(loop.getLowerBound()),
          copies.lookupOrDefault(loop.getUpperBound()),
          copies.lookupOrDefault(loop.getStep()), packed);
      copies.map(loop.getInductionVar(), copy.getInductionVar());
      packed = copy.getRegionIterArg(0);
      rewriter.setInsertionPointToStart(copy.getBody());
      iterations.push_back(createIterationNumber(rewriter, copy));
      levels.push_back(copy);
      nest.loop = nest.loop ? nest.loop : copy;
    } else if (sources.tested.contains(loop)) {
      auto test = scf::IfOp::create(rewriter, loc, packed.getType(),
                                    createEntryTest(rewriter, loop, copies),
                                    /*withElseRegion=*/true);
      rewriter.setInsertionPointToStart(test.elseBlock());
      scf::YieldOp::create(rewriter, loc, packed);
      rewriter.setInsertionPointToStart(test.thenBlock());
      levels.push_back(test);
    }
    for (Operation *op : sources.getOpsIn(loop))
      rewriter.clone(*op, copies);
  }

  Value value = copies.lookup(pad.getResult());
  nest.pad = value.getDefiningOp<PadOp>();
  Entry entry(pad, iterations, transpose);
  if (!transpose.empty())
    value = createTranspose(rewriter, loc, value,
                            entry.extract(rewriter, loc, packed), transpose);
  if (!iterations.empty())
    value = tensor::InsertSliceOp::create(rewriter, loc, value, packed,
                                          entry.offsets, entry.sizes,
                                          entry.strides);
  for (Operation *level : llvm::reverse(levels)) {
    rewriter.setInsertionPointToEnd(&level->getRegion(0).front());
    scf::YieldOp::create(rewriter, loc, value);
    value = level->getResult(0);
  }
  nest.packed = value;
  return nest;
}

Value graft::readPacked(RewriterBase &rewriter, PadOp pad,
                        const PadSources &sources, Value packed,
                        ArrayRef<int64_t> transpose) {
  Location loc = pad.getLoc();
  rewriter.setInsertionPoint(pad);
  SmallVector<OpFoldResult> iterations;
  for (scf::ForOp loop : sources.loops)
    if (sources.packed.contains(loop))
      iterations.push_back(createIterationNumber(rewriter, loop));
  Value value =
      Entry(pad, iterations, transpose).extract(rewriter, loc, packed);
  if (transpose.empty())
    return value;
  Value empty =
      tensor::EmptyOp::create(rewriter, loc, pad.getResultType(), ValueRange());
  return createTranspose(rewriter, loc, value, empty,
                         invertPermutationVector(transpose));
}
