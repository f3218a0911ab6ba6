// MLIR's splitReduction and splitReductionByScaling are right only for static
// shapes, plain indices and bodies without linalg.index, and the second only
// for one position. This builds the same IR from one substitution of the loops.

#include "Reduction/Partials.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"

#include "SplitReduction.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::GenericOp;
using linalg::LinalgOp;
using Entry = ResultList::Entry;

namespace {

/// How one reduction loop becomes two.
struct LoopSplit {
  /// The position of the old loop.
  unsigned loop;
  /// The position of the parallel loop among the new ones.
  unsigned parallel;
  bool innerIsParallel;
  int64_t outerExtent, innerExtent;

  /// The new position of the old loop at `position`.
  unsigned shift(unsigned position) const {
    return position < parallel ? position : position + 1;
  }
  unsigned getOuter() const { return innerIsParallel ? shift(loop) : parallel; }
  unsigned getInner() const { return innerIsParallel ? parallel : shift(loop); }
  int64_t getNumPartials() const {
    return innerIsParallel ? innerExtent : outerExtent;
  }

  /// `map`, a function of the old loops, as one of the new.
  AffineMap rewrite(AffineMap map) const {
    MLIRContext *context = map.getContext();
    SmallVector<AffineExpr> loops;
    for (unsigned position : llvm::seq(map.getNumDims()))
      loops.push_back(getAffineDimExpr(shift(position), context));
    loops[loop] = getAffineDimExpr(getOuter(), context) * innerExtent +
                  getAffineDimExpr(getInner(), context);
    return map.replaceDimsAndSymbols(loops, {}, loops.size() + 1, 0);
  }
};

/// The operands of the split op, with their indexing maps.
struct Operands {
  SmallVector<Value> inputs, inits;
  SmallVector<AffineMap> inputMaps, initMaps;
};

} // namespace

/// The extent of `loop` in any operand where it is static.
static int64_t findStaticExtent(LinalgOp op, unsigned loop) {
  SmallVector<std::pair<Value, unsigned>> places;
  op.mapIterationSpaceDimToAllOperandDims(loop, places);
  for (auto [operand, dimension] : places)
    if (auto type = cast<ShapedType>(operand.getType());
        !type.isDynamicDim(dimension))
      return type.getDimSize(dimension);
  return op.getStaticLoopRanges()[loop];
}

static Result<LoopSplit> readSplit(ops::SplitReductionOp step, LinalgOp op,
                                   unsigned position, const Target &target) {
  GRAFT_TRY(int64_t factor, target.readNamedInt("split_factor", {.min = 2}));
  bool scales = step.getUseScalingAlgorithm();
  if (scales && step.getInnerParallel())
    return target.refuse("expected 'inner_parallel' or "
                         "'use_scaling_algorithm', got both");
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  if (reductions.empty())
    return target.refuse("expected a reduction loop, got none");
  unsigned loop = reductions.front();
  int64_t extent = findStaticExtent(op, loop);
  if (ShapedType::isDynamic(extent) || extent % factor != 0)
    return target.refuse(
        "expected the extent of loop " + Twine(loop) + " to be a multiple of " +
        Twine(factor) + ", got " +
        (extent < 0 ? "a dynamic one" : std::to_string(extent)));

  if (scales)
    return LoopSplit{loop, loop, false, extent / factor, factor};
  if (step.getInnerParallel())
    return LoopSplit{loop, loop + 1, true, extent / factor, factor};
  return LoopSplit{loop, std::min(position, op.getNumLoops()), false, factor,
                   extent / factor};
}

/// Adds `input`, with each dimension that is the split loop made into two.
static void addExpandedInput(OpBuilder &builder, Location loc, Value input,
                             AffineMap map, const LoopSplit &split,
                             Operands &operands) {
  AffineMap rewritten = split.rewrite(map);
  auto type = dyn_cast<RankedTensorType>(input.getType());
  Target::Ints knownShape, shape;
  SmallVector<AffineExpr> indices;
  SmallVector<ReassociationIndices> groups;
  for (auto [dimension, index] : llvm::enumerate(map.getResults())) {
    int64_t first = shape.size();
    if (index == builder.getAffineDimExpr(split.loop)) {
      knownShape.push_back(split.outerExtent * split.innerExtent);
      shape.append({split.outerExtent, split.innerExtent});
      indices.append({builder.getAffineDimExpr(split.getOuter()),
                      builder.getAffineDimExpr(split.getInner())});
      groups.push_back({first, first + 1});
    } else {
      knownShape.push_back(type.getDimSize(dimension));
      shape.push_back(type.getDimSize(dimension));
      indices.push_back(rewritten.getResult(dimension));
      groups.push_back({first});
    }
  }
  if (shape.size() != knownShape.size()) {
    if (type.getShape() != ArrayRef(knownShape))
      input =
          tensor::CastOp::create(builder, loc, type.clone(knownShape), input);
    input = tensor::ExpandShapeOp::create(
        builder, loc, RankedTensorType::get(shape, type.getElementType()),
        input, groups);
  }
  operands.inputs.push_back(input);
  operands.inputMaps.push_back(
      AffineMap::get(rewritten.getNumDims(), 0, indices, builder.getContext()));
}

/// Creates a tensor like `init`, with `extent` more at `position`, that holds
/// the neutral element.
static linalg::FillOp createPartials(OpBuilder &builder, Location loc,
                                     Value init, unsigned position,
                                     int64_t extent, Operation *combiner,
                                     bool allocates) {
  auto initType = cast<RankedTensorType>(init.getType());
  Target::Ints shape(initType.getShape());
  shape.insert(shape.begin() + position, extent);
  auto type = RankedTensorType::get(shape, initType.getElementType());
  SmallVector<Value> sizes = tensor::createDynamicDimValues(builder, loc, init);
  Value storage;
  if (allocates)
    storage = bufferization::AllocTensorOp::create(builder, loc, type, sizes);
  else
    storage = tensor::EmptyOp::create(builder, loc, type, sizes);
  return linalg::FillOp::create(
      builder, loc, createNeutralElement(builder, loc, combiner), storage);
}

/// Creates, in the body of the split op, the counter of the old `loop`.
static Value createIndex(OpBuilder &body, Location loc, unsigned loop,
                         const LoopSplit &split) {
  if (loop != split.loop)
    return linalg::IndexOp::create(body, loc, split.shift(loop));
  Value outer = linalg::IndexOp::create(body, loc, split.getOuter());
  Value inner = linalg::IndexOp::create(body, loc, split.getInner());
  AffineExpr formula =
      body.getAffineDimExpr(0) * split.innerExtent + body.getAffineDimExpr(1);
  return affine::AffineApplyOp::create(body, loc, AffineMap::get(2, 0, formula),
                                       ValueRange{outer, inner});
}

/// Creates the op that runs the body of `op` over the new loops. Inputs beyond
/// those of `op` are not read.
static GenericOp createSplitOp(OpBuilder &builder, LinalgOp op,
                               const LoopSplit &split,
                               const Operands &operands) {
  SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
  kinds.insert(kinds.begin() + split.parallel, utils::IteratorType::parallel);
  SmallVector<AffineMap> maps = operands.inputMaps;
  llvm::append_range(maps, operands.initMaps);

  auto buildBody = [&](OpBuilder &body, Location loc, ValueRange arguments) {
    IRMapping values;
    values.map(op.getRegionInputArgs(), arguments);
    values.map(op.getRegionOutputArgs(),
               arguments.take_back(operands.inits.size()));
    for (Operation &step : *op.getBlock()) {
      if (auto index = dyn_cast<linalg::IndexOp>(step))
        values.map(index.getResult(),
                   createIndex(body, loc, index.getDim(), split));
      else
        body.clone(step, values);
    }
  };
  return GenericOp::create(
      builder, op.getLoc(), TypeRange(ValueRange(operands.inits)),
      operands.inputs, operands.inits, maps, kinds, buildBody);
}

/// Creates the op that reduces `partials` along `position` into `init`.
static GenericOp createMerge(OpBuilder &builder, Location loc, Value partials,
                             Value init, unsigned position,
                             Operation *combiner) {
  unsigned rank = cast<ShapedType>(partials.getType()).getRank();
  AffineMap identity = builder.getMultiDimIdentityMap(rank);
  SmallVector<utils::IteratorType> kinds(rank, utils::IteratorType::parallel);
  kinds[position] = utils::IteratorType::reduction;
  return GenericOp::create(
      builder, loc, init.getType(), partials, init,
      ArrayRef{identity, identity.dropResult(position)}, kinds,
      [&](OpBuilder &body, Location, ValueRange arguments) {
        IRMapping values;
        values.map(combiner->getOperands(), arguments);
        linalg::YieldOp::create(body, loc,
                                body.clone(*combiner, values)->getResults());
      });
}

Outcome ops::SplitReductionOp::applyToOne(TransformRewriter &rewriter,
                                          LinalgOp op, ResultList &results,
                                          Target &target) {
  int64_t position = 0;
  if (target.findNamed("insert_split_dimension")) {
    IntRange range = IntRange::nonNegative();
    for (OpOperand &init : op.getDpsInitsMutable())
      range.max = std::min(range.max, op.getRank(&init));
    GRAFT_TRY(position, target.readNamedInt("insert_split_dimension", range));
  }
  GRAFT_TRY(LoopSplit split, readSplit(*this, op, position, target));
  GRAFT_TRY(SmallVector<Operation *> combiners,
            requireSeparableReduction(op, split.loop, target));

  Rollback rollback(rewriter);
  Location loc = op.getLoc();
  Operands operands;
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    if (!getUseScalingAlgorithm()) {
      addExpandedInput(rewriter, loc, input->get(), map, split, operands);
      continue;
    }
    operands.inputs.push_back(input->get());
    operands.inputMaps.push_back(split.rewrite(map));
  }

  SmallVector<Operation *> storages, fills, merges;
  for (auto [init, combiner] : llvm::zip(op.getDpsInitsMutable(), combiners)) {
    linalg::FillOp fill =
        createPartials(rewriter, loc, init.get(), position,
                       split.getNumPartials(), combiner, getUseAlloc());
    storages.push_back(fill.getOutputs().front().getDefiningOp());
    fills.push_back(fill);
    operands.inits.push_back(fill.getResult(0));
    operands.initMaps.push_back(
        split.rewrite(op.getMatchingIndexingMap(&init))
            .insertResult(rewriter.getAffineDimExpr(split.parallel), position));
  }

  if (getUseScalingAlgorithm()) {
    // No other operand has the extents of the two loops.
    operands.inputs.push_back(tensor::EmptyOp::create(
        rewriter, loc, ArrayRef{split.outerExtent, split.innerExtent},
        rewriter.getI1Type()));
    operands.inputMaps.push_back(AffineMap::getMultiDimMapWithTargets(
        op.getNumLoops() + 1, {split.getOuter(), split.getInner()},
        getContext()));
  }

  GenericOp splitOp = createSplitOp(rewriter, op, split, operands);
  SmallVector<Value> replacements;
  for (auto [partials, init, combiner] :
       llvm::zip(splitOp.getResults(), op.getDpsInits(), combiners)) {
    merges.push_back(
        createMerge(rewriter, loc, partials, init, position, combiner));
    replacements.push_back(merges.back()->getResult(0));
  }
  if (failed(rollback.verifyCreated()))
    return rollback.refuse(target, "split into partial reductions");
  rollback.commit();

  rewriter.replaceOp(op, replacements);
  results.push_back(Entry::of(storages));
  results.push_back(Entry::of(fills));
  results.push_back(splitOp);
  results.push_back(Entry::of(merges));
  return Outcome::success();
}
