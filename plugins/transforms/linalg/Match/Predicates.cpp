#include "Match/Positions.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/TransformOps/Syntax.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

#include "Predicates.ops.inc"

/// A param that holds `numbers`.
template <typename Range>
static ResultList::Entry toParam(Operation *op, const Range &numbers) {
  Builder builder(op->getContext());
  return ResultList::Entry::of(llvm::map_range(numbers, [&](int64_t number) {
    return builder.getI64IntegerAttr(number);
  }));
}

static Outcome captureNumber(Operation *op, int64_t number,
                             ResultList &results) {
  results.push_back(toParam(op, ArrayRef(number)));
  return Outcome::success();
}

static Outcome requireReduction(LinalgOp op, Target &target) {
  ArrayRef<BlockArgument> inits = op.getRegionOutputArgs();
  GRAFT_TRY(
      int64_t position,
      target.readNamedInt("reduction_position", IntRange::below(inits.size())));
  SmallVector<Operation *> combiners;
  if (!matchReduction(inits, position, combiners) || combiners.size() != 1)
    return target.refuse("expected the body to reduce into init #" +
                         Twine(position) + " with a single op");
  return Outcome::success();
}

static Outcome requireContraction(LinalgOp op, ArrayAttr names,
                                  Target &target) {
  auto hasNames = [&](Operation *multiply, Operation *add) {
    return multiply->getName().getIdentifier() == names[0] &&
           add->getName().getIdentifier() == names[1];
  };
  std::string reason;
  llvm::raw_string_ostream stream(reason);
  if (linalg::detail::isContractionBody(*op.getBlock(), hasNames, stream))
    return Outcome::success();
  return target.refuse("expected the body to be a contraction of ")
         << names << " (" << std::move(reason) << ")";
}

Outcome ops::BodyPredicateOp::applyToOne(TransformRewriter &, LinalgOp op,
                                         ResultList &, Target &target) {
  if (getContraction())
    return requireContraction(op, getContractionAttr(), target);
  if (getPassthrough()) {
    if (!llvm::equal(op.getBlock()->getTerminator()->getOperands(),
                     op.getRegionInputArgs()))
      return target.refuse("expected the body to yield its inputs, in order");
    return Outcome::success();
  }
  if (getElementwise()) {
    if (!linalg::isElementwise(op))
      return target.refuse("expected an elementwise op");
    return Outcome::success();
  }
  return requireReduction(op, target);
}

LogicalResult ops::BodyPredicateOp::verify() {
  bool reduces = getReductionPosition() || !getParams().empty();
  int numConditions = reduces + getPassthrough() + getElementwise() +
                      getContraction().has_value();
  if (numConditions != 1)
    return emitOpError("expected one of 'reduction_position', 'passthrough', "
                       "'elementwise' and 'contraction', got ")
           << numConditions;
  if (getContraction() && getContraction()->size() != 2)
    return emitOpError("expected two op names in 'contraction', got ")
           << getContraction()->size();
  return success();
}

static Outcome requireTwoInputsAndOneInit(LinalgOp op, Target &target) {
  if (op.getNumDpsInputs() == 2 && op.getNumDpsInits() == 1)
    return Outcome::success();
  return target.refuse("expected two inputs and one init, got ")
         << op.getNumDpsInputs() << " and " << op.getNumDpsInits();
}

Outcome ops::ContractionDimsOp::applyToOne(TransformRewriter &, LinalgOp op,
                                           ResultList &results,
                                           Target &target) {
  GRAFT_CHECK(requireTwoInputsAndOneInit(op, target));
  auto dims = linalg::inferContractionDims(op);
  if (failed(dims))
    return target.refuse("expected the indexing maps of a contraction");
  for (const auto *loops : {&dims->batch, &dims->m, &dims->n, &dims->k})
    results.push_back(toParam(op, *loops));
  return Outcome::success();
}

Outcome ops::ConvolutionDimsOp::applyToOne(TransformRewriter &, LinalgOp op,
                                           ResultList &results,
                                           Target &target) {
  GRAFT_CHECK(requireTwoInputsAndOneInit(op, target));
  // The library reads these as 64-bit integers on any op, even a generic.
  for (StringRef name : {"strides", "dilations"})
    if (auto list = op->getAttrOfType<DenseIntElementsAttr>(name);
        list && !list.getElementType().isInteger(64))
      return target.refuse("expected '" + name + "' to hold i64, got ")
             << list.getElementType();
  auto dims = linalg::inferConvolutionDims(op);
  if (failed(dims))
    return target.refuse("expected a sliding window on the first input, got ")
           << AffineMapAttr::get(op.getIndexingMapsArray().front());
  for (const auto *loops :
       {&dims->batch, &dims->outputImage, &dims->outputChannel,
        &dims->filterLoop, &dims->inputChannel, &dims->depth})
    results.push_back(toParam(op, *loops));
  results.push_back(toParam(op, dims->strides));
  results.push_back(toParam(op, dims->dilations));
  return Outcome::success();
}

Outcome ops::DimPredicateOp::applyToOne(TransformRewriter &, LinalgOp op,
                                        ResultList &results, Target &target) {
  GRAFT_TRY(Target::Ints loops,
            readPositions(target, "raw_dim_list", op.getNumLoops(), "loop"));
  SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
  auto wanted = getParallel() ? utils::IteratorType::parallel
                              : utils::IteratorType::reduction;
  for (int64_t loop : loops)
    if ((getParallel() || getReduction()) && kinds[loop] != wanted)
      return target.refuse("expected loop #" + Twine(loop) + " to be '" +
                           stringifyIteratorType(wanted) + "', got '" +
                           stringifyIteratorType(kinds[loop]) + "'");
  if (getResult()) {
    auto extents = op.getStaticLoopRanges();
    results.push_back(toParam(op, llvm::map_range(loops, [&](int64_t loop) {
                                return extents[loop];
                              })));
  }
  return Outcome::success();
}

LogicalResult ops::DimPredicateOp::verify() {
  if (getParallel() && getReduction())
    return emitOpError("expected 'parallel' or 'reduction', got both");
  return verifyPositions(*this, getRawDimListAttr());
}

/// Applies `predicate` to the inputs or the inits, as `role` names them.
template <typename Predicate>
static Outcome matchOperands(Predicate predicate, LinalgOp op,
                             ArrayRef<OpOperand *> operands, StringRef role,
                             ResultList &results, Target &target) {
  GRAFT_TRY(Target::Ints positions,
            readPositions(target, "raw_position_list", operands.size(), role));
  Type type = predicate.getResult() ? predicate.getResult().getType() : Type();
  SmallVector<transform::MappedValue> captured;
  for (int64_t position : positions) {
    std::string name = (role + " #" + Twine(position)).str();
    AffineMap map = op.getMatchingIndexingMap(operands[position]);
    if ((predicate.getPermutation() && !map.isPermutation()) ||
        (predicate.getProjectedPermutation() && !map.isProjectedPermutation()))
      return target.refuse("expected the map of " + name + " to be a " +
                           (predicate.getPermutation() ? "" : "projected ") +
                           "permutation, got ")
             << AffineMapAttr::get(map);

    Value value = operands[position]->get();
    if (isa_and_present<transform::AffineMapParamType>(type))
      captured.push_back(AffineMapAttr::get(map));
    else if (!isa_and_present<transform::TransformHandleTypeInterface>(type))
      captured.push_back(value);
    else if (Operation *producer = value.getDefiningOp())
      captured.push_back(producer);
    else
      return target.refuse("expected an op that defines " + name +
                           ", got a block argument");
  }
  if (type)
    results.push_back(ResultList::Entry::of(captured));
  return Outcome::success();
}

template <typename Predicate>
static LogicalResult verifyOperandPredicate(Predicate predicate) {
  if (predicate.getPermutation() && predicate.getProjectedPermutation())
    return predicate.emitOpError(
        "expected 'permutation' or 'projected_permutation', got both");
  DenseI64ArrayAttr list = predicate.getRawPositionListAttr();
  if (predicate.getResult() && list && list.size() > 1)
    return predicate.emitOpError("expected one position to capture, got ")
           << list.size();
  return verifyPositions(predicate, list);
}

Outcome ops::InputPredicateOp::applyToOne(TransformRewriter &, LinalgOp op,
                                          ResultList &results, Target &target) {
  return matchOperands(*this, op, op.getDpsInputOperands(), "input", results,
                       target);
}

Outcome ops::InitPredicateOp::applyToOne(TransformRewriter &, LinalgOp op,
                                         ResultList &results, Target &target) {
  SmallVector<OpOperand *> inits;
  for (OpOperand &init : op.getDpsInitsMutable())
    inits.push_back(&init);
  return matchOperands(*this, op, inits, "init", results, target);
}

LogicalResult ops::InputPredicateOp::verify() {
  return verifyOperandPredicate(*this);
}

LogicalResult ops::InitPredicateOp::verify() {
  return verifyOperandPredicate(*this);
}

Outcome ops::NumInputsOp::applyToOne(TransformRewriter &, LinalgOp op,
                                     ResultList &results, Target &) {
  return captureNumber(op, op.getNumDpsInputs(), results);
}

Outcome ops::NumInitsOp::applyToOne(TransformRewriter &, LinalgOp op,
                                    ResultList &results, Target &) {
  return captureNumber(op, op.getNumDpsInits(), results);
}

Outcome ops::LoopRankOp::applyToOne(TransformRewriter &, LinalgOp op,
                                    ResultList &results, Target &) {
  return captureNumber(op, op.getNumLoops(), results);
}

Outcome ops::ResultPredicateOp::applyToOne(TransformRewriter &, LinalgOp op,
                                           ResultList &results,
                                           Target &target) {
  GRAFT_TRY(int64_t written, target.readNamedInt("position"));
  GRAFT_TRY(int64_t position,
            resolvePosition(target, written, op->getNumResults(), "result"));
  Value value = op->getResult(position);
  if (!getAny() && !getSingle()) {
    results.push_back(value);
    return Outcome::success();
  }
  if (value.use_empty() || (getSingle() && !value.hasOneUse()))
    return target.refuse("expected result #" + Twine(position) + " to have " +
                         (getSingle() ? "one use" : "a use") + ", got " +
                         Twine(value.getNumUses()));
  results.push_back(*value.user_begin());
  return Outcome::success();
}

LogicalResult ops::ResultPredicateOp::verify() {
  if (!getPosition() && getParams().empty())
    return emitOpError("expected a position, in brackets or in params(...)");
  if (getAny() && getSingle())
    return emitOpError("expected 'any' or 'single', got both");
  Type type = getResult().getType();
  if ((getAny() || getSingle()) !=
      isa<transform::TransformHandleTypeInterface>(type))
    return emitOpError("expected a handle with 'any' or 'single', and a value "
                       "handle without, got ")
           << type;
  return success();
}

Outcome ops::ElementalBitwidthOp::apply(TransformRewriter &,
                                        TransformResults &results,
                                        TransformState &state) {
  auto values = state.getPayloadValues(getOperandHandle());
  if (!llvm::hasSingleElement(values))
    return emitDefiniteFailure() << "expected a handle to exactly one value, "
                                 << "got " << llvm::range_size(values);
  Value value = *values.begin();
  Type type = getElementTypeOrSelf(value);
  if (!type.isIntOrFloat()) {
    Outcome refusal = emitSilenceableError()
                      << "expected integer or float elements, got " << type;
    refusal.attachNote(value.getLoc()) << "when applied to this value";
    return refusal;
  }
  results.setParams(
      getOperation()->getOpResult(0),
      Builder(getContext()).getI64IntegerAttr(type.getIntOrFloatBitWidth()));
  return Outcome::success();
}
