// Finding the ops and the axes of an attention, and its scalar code.
// Softmax.cpp recognizes the arithmetic.

#include "Attention.h"

#include "Outline.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Values = Kernel::Values;
using Indices = DenseMap<Value, AffineMap>;

/// The map from `numAxes` axes to the loops of `op` under which it accesses the
/// `known` buffers as they say. If it has just one other loop of more than one
/// iteration, that is `own`. Null if there is no such map.
static AffineMap findLoops(LinalgOp op, const Indices &known, unsigned numAxes,
                           std::optional<unsigned> own) {
  MLIRContext *context = op.getContext();
  SmallVector<AffineExpr> loops(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap wanted = known.lookup(operand.get());
    if (!wanted)
      continue;
    for (auto [index, axis] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   wanted.getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (loop && !loops[loop.getPosition()])
        loops[loop.getPosition()] = axis;
      if ((loop ? loops[loop.getPosition()] : index) != axis ||
          !(loop || index == 0))
        return {};
    }
  }
  for (auto [axis, extent] : llvm::zip(loops, op.getStaticLoopRanges())) {
    if (!axis && extent != 1 && own)
      axis = getAffineDimExpr(*std::exchange(own, std::nullopt), context);
    else if (!axis)
      axis = getAffineConstantExpr(0, context);
    if (isa<AffineDimExpr>(axis) ? llvm::count(loops, axis) != 1
                                 : axis != 0 || extent != 1)
      return {};
  }
  return own ? AffineMap() : AffineMap::get(numAxes, 0, loops, context);
}

/// How the members access `buffer`, if all do so in one way, as an operand.
static AffineMap findIndices(const RowGroup &group, Value buffer) {
  llvm::SetVector<AffineMap> maps;
  for (const RowGroup::Member &member : group.members) {
    LinalgOp op = member.op;
    if (llvm::is_contained(*getReadsOfBody(op), buffer))
      return {};
    for (OpOperand &operand : op->getOpOperands())
      if (operand.get() == buffer)
        maps.insert(op.getMatchingIndexingMap(&operand).compose(member.loops));
  }
  return maps.size() == 1 ? maps.front() : AffineMap();
}

/// The reduction next to `op`, with at most one elementwise op in between.
static LinalgOp findReduction(Operation *op, bool isForward) {
  LinalgOp next = findAdjacent(op, isForward);
  if (next && next.getNumReductionLoops() == 0)
    next = findAdjacent(next, isForward);
  return next && next.getNumReductionLoops() != 0 ? next : nullptr;
}

Outcome Attention::findContractions(const Target &target) {
  SmallVector<Operation *> own = softmax.getOps();
  LinalgOp first = findReduction(own.front(), /*isForward=*/false),
           second = findReduction(own.back(), /*isForward=*/true);
  if (!first || !second || softmax.columns.size() != 1)
    return target.refuse("expected a group of one column, between two "
                         "contractions");
  keys = softmax.columns.front(), depth = keys + 1, features = keys + 2;
  GRAFT_TRY(scores, Kernel::around(first, target));
  GRAFT_TRY(result, Kernel::around(second, target));
  GRAFT_TRY(std::ignore, scores.matchContraction(target));
  GRAFT_TRY(std::ignore, result.matchContraction(target));
  scores.epilogue = {};
  if (LinalgOp step = findAdjacent(first, /*isForward=*/true);
      step != own.front()) {
    Value output = step.getDpsInits()[0];
    AffineMap loops = findLoops(step, {{output, findIndices(softmax, output)}},
                                keys + 1, std::nullopt);
    if (!loops)
      return target.refuse("expected an op with the loops of the group after "
                           "the first contraction");
    softmax.members.insert(softmax.members.begin(), {step, loops});
    GRAFT_TRY(softmax, RowGroup::of(softmax.members, keys, target));
  }
  if (!scores.prologues.front() ||
      findAdjacent(own.back(), /*isForward=*/true) !=
          (result.prologues.front() ? result.prologues.front().op : second))
    return target.refuse("expected the ops beside the contractions to set "
                         "their inits");

  Value products = first.getDpsInits()[0];
  query.op = key.op = first;
  query.loops = key.loops = findLoops(
      first, {{products, findIndices(softmax, products)}}, features + 1, depth);
  weight.op = value.op = second;
  Indices indices(softmax.written.begin(), softmax.written.end());
  indices[products] = findIndices(softmax, products);
  weight.loops = value.loops =
      findLoops(second, indices, features + 1, features);
  auto hasAxes = [&](const Kernel &kernel, AffineMap loops, unsigned summed) {
    return loops &&
           llvm::all_of(
               llvm::seq_inclusive(0U, keys),
               [&](unsigned axis) { return loops.isFunctionOfDim(axis); }) &&
           llvm::all_of(llvm::seq(loops.getNumResults()), [&](unsigned loop) {
             auto axis = dyn_cast<AffineDimExpr>(loops.getResult(loop));
             return !axis || llvm::is_contained(kernel.serialLoops, loop) ==
                                 (axis.getPosition() == summed);
           });
  };
  if (!hasAxes(scores, key.loops, depth) || !hasAxes(result, value.loops, keys))
    return target.refuse(
        "expected each contraction to have the loops of the "
        "group and one more, and the second to sum the column");
  return Outcome::success();
}

Outcome Attention::findFactors(const Target &target) {
  auto varies = [](const Factor &factor, unsigned axis) -> bool {
    return getLoopsOf(factor.op, factor.value)[factor.getLoop(axis)];
  };
  GRAFT_TRY(Contraction first, scores.matchContraction(target));
  GRAFT_TRY(Contraction second, result.matchContraction(target));
  query.value = first.left, key.value = first.right;
  weight.value = second.left, value.value = second.right;
  if (varies(query, keys))
    std::swap(query, key);
  if (varies(weight, features))
    std::swap(weight, value);
  if (varies(query, keys) || varies(weight, features))
    return target.refuse("expected queries that serve all keys, and weights "
                         "that serve all features");
  for (unsigned row : softmax.rows)
    (varies(key, row) || varies(value, row) ? batch : queries).push_back(row);

  // The kernel keeps none of the temporaries, and its result overlaps nothing
  // that it still has to read.
  SmallVector<Operation *> ops = getOps();
  Values temporaries(softmax.written.keys());
  temporaries.push_back(key.op.getDpsInits()[0]);
  DenseSet<Value> ofValue = getSourcesOf(value.op, value.value);
  Values elsewhere = *getReadsOfBody(value.op), outputs, inputs;
  for (OpOperand *input : value.op.getDpsInputOperands())
    if (ofValue.contains(value.op.getMatchingBlockArgument(input)))
      elsewhere.push_back(input->get());
  for (Operation *member : ops) {
    auto op = cast<LinalgOp>(member);
    bool isResult = op == result.root || op == result.epilogue.op ||
                    op == result.prologues.front().op;
    llvm::append_range(isResult ? outputs : inputs, op.getDpsInits());
    if (!isResult)
      llvm::append_range(inputs, *getReadsOfInputs(op));
    if (op == scores.root || op == scores.prologues.front().op ||
        (isResult && op != result.root))
      llvm::append_range(elsewhere, *getReadsOfInputs(op));
  }
  for (Value buffer : temporaries)
    if (!isOwnTemporary(buffer, ops) || llvm::is_contained(elsewhere, buffer))
      return target.refuse(
          "expected scores and weights that nothing else reads");
  for (Value output : outputs)
    for (Value input : inputs)
      if (mayAliasInSameIteration(output, input, Kernel::arguments))
        return target.refuse("expected a result that overlaps no operand");
  return Outcome::success();
}

Result<Attention> Attention::around(LinalgOp last, const Target &target) {
  Attention attention;
  GRAFT_TRY(attention.softmax, RowGroup::endingAt(last, target));
  GRAFT_CHECK(attention.findContractions(target));
  GRAFT_CHECK(attention.findFactors(target));
  GRAFT_CHECK(attention.matchSoftmax(target));
  return attention;
}

SmallVector<Operation *> Attention::getOps() const {
  SmallVector<Operation *> ops = getMembers(scores);
  ops.append(softmax.getOps());
  ops.append(getMembers(result));
  return ops;
}

SmallVector<OpFoldResult> Attention::emitSizes(OpBuilder &builder) const {
  SmallVector<OpFoldResult> sizes = softmax.emitSizes(builder);
  sizes.push_back(scores.emitLoopSizes(builder)[key.getLoop(depth)]);
  sizes.push_back(result.emitLoopSizes(builder)[value.getLoop(features)]);
  return sizes;
}

unsigned Attention::Factor::getLoop(unsigned axis) const {
  return *loops.getResultPosition(getAffineDimExpr(axis, loops.getContext()));
}

bool Attention::readsMask() const {
  Value dots = LinalgOp(key.op).getDpsInits()[0];
  auto isOther = [&](Value input) {
    return isa<MemRefType>(input.getType()) && input != dots &&
           !softmax.written.contains(input);
  };
  return llvm::any_of(softmax.members, [&](RowGroup::Member member) {
    return member.hasColumns && llvm::any_of(member.op.getDpsInputs(), isOther);
  });
}

int64_t Attention::Factor::getExtent(unsigned axis) const {
  return LinalgOp(op).getStaticLoopRanges()[getLoop(axis)];
}

Value Attention::Factor::emit(OpBuilder &builder, ValueRange point) const {
  IRMapping known;
  return emitValues(builder, op,
                    emitIndices(builder, op->getLoc(), loops, point), value,
                    known)
      .front();
}

Value graft::convertFloat(OpBuilder &builder, Value number, Type type) {
  unsigned from = number.getType().getIntOrFloatBitWidth();
  if (number.getType() == type)
    return number;
  if (from < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(builder, number.getLoc(), type, number);
  return arith::TruncFOp::create(builder, number.getLoc(), type, number);
}

/// The start of the kernel's init at `point` plus `sum`, in the init's type.
static Value addToStart(OpBuilder &builder, const Kernel &kernel,
                        ValueRange point, Value sum) {
  Value start = kernel.emitStart(builder, point).front();
  return convertFloat(
      builder,
      arith::AddFOp::create(builder, start.getLoc(),
                            convertFloat(builder, start, sum.getType()), sum),
      start.getType());
}

RowValues Attention::emitScore(const RowValues &row, OpBuilder &builder,
                               Value dot) const {
  RowValues values = row.at(row.point);
  values.set(
      LinalgOp(key.op).getDpsInits()[0],
      addToStart(builder, scores,
                 emitIndices(builder, dot.getLoc(), key.loops, row.point),
                 dot));
  return values;
}

Value Attention::emitLogit(OpBuilder &builder, const Values &point,
                           Value dot) const {
  RowValues row(builder, softmax, point);
  for (const RowGroup::Member &member : softmax.members) {
    if (member.reduction)
      break;
    if (!member.hasColumns)
      row.run(member);
  }
  return convertFloat(
      builder,
      emitScore(row, builder, dot).emitTerms(softmax.getLead()).front(), type);
}

Value Attention::emitWeight(OpBuilder &builder, const Values &point, Value dot,
                            Value largest, Value total) const {
  RowValues row(builder, softmax, point);
  for (const RowGroup::Member &member : softmax.members) {
    if (!member.hasColumns)
      row.run(member);
    if (!member.reduction)
      continue;
    Value init = LinalgOp(member.op).getDpsInits()[0];
    row.set(init, convertFloat(builder, std::exchange(largest, total),
                               getElementTypeOrSelf(init)));
  }
  return convertFloat(builder,
                      emitScore(row, builder, dot)
                          .emit(weight.op, weight.loops, weight.value)
                          .front(),
                      type);
}

static Value emitNumber(OpBuilder &builder, Location loc, Type type,
                        double number) {
  auto scalar = builder.getFloatAttr(getElementTypeOrSelf(type), number);
  auto vector = dyn_cast<VectorType>(type);
  return arith::ConstantOp::create(
      builder, loc,
      vector ? TypedAttr(SplatElementsAttr::get(vector, Attribute(scalar)))
             : scalar);
}

Value Attention::emitLowest(OpBuilder &builder) const {
  return arith::ConstantFloatOp::create(
      builder, key.op->getLoc(), type,
      APFloat::getLargest(FloatType(type).getFloatSemantics(), true));
}

Value Attention::emitScreened(OpBuilder &builder, Value power) const {
  if (!zeroesNaN)
    return power;
  Location loc = power.getLoc();
  Value zero = emitNumber(builder, loc, power.getType(), 0);
  return arith::SelectOp::create(
      builder, loc,
      arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::OGT, power,
                            zero),
      power, zero);
}

Value Attention::emitNormalizer(OpBuilder &builder, Value total,
                                Value numKeys) const {
  // A sum of 0 or NaN makes every weight NaN. If those become zeros, or there
  // are none, only a value that is not finite shows in the result.
  ImplicitLocOpBuilder at(total.getLoc(), builder);
  Value zero = emitNumber(at, at.getLoc(), type, 0);
  Value inverse =
      arith::DivFOp::create(at, emitNumber(at, at.getLoc(), type, 1), total);
  Value isDefined = zeroesNaN ? Value(arith::CmpFOp::create(
                                    at, arith::CmpFPredicate::OGT, total, zero))
                              : at.createOrFold<arith::CmpIOp>(
                                    arith::CmpIPredicate::ne, numKeys,
                                    arith::ConstantIndexOp::create(at, 0));
  return at.createOrFold<arith::SelectOp>(isDefined, inverse, zero);
}

void Attention::emitFinish(OpBuilder &builder, const Values &point,
                           Value sum) const {
  Values own = emitIndices(builder, sum.getLoc(), value.loops, point);
  result.emitFinish(builder, own, addToStart(builder, result, own, sum));
}
