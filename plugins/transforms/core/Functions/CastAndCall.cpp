#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Vector/Interfaces/MaskingOpInterface.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/ParallelCombiningOpInterface.h"
#include "mlir/Transforms/DialectConversion.h"

#include "CastAndCall.ops.inc"

using namespace mlir;
using namespace graft;
using transform::TypeConverterBuilderOpInterface;

LogicalResult ops::CastAndCallOp::verify() {
  for (Operation &op : getConversions().getOps())
    if (!isa<TypeConverterBuilderOpInterface>(op))
      return emitOpError("expected only type conversions in the region, got '")
             << op.getName() << "'";
  if (bool(getFunction()) == getFunctionName().has_value())
    return emitOpError("expected a function either by name or by handle");
  return success();
}

static Result<func::FuncOp> findFunction(ops::CastAndCallOp step,
                                         const Target &target) {
  SymbolRefAttr name = step.getFunctionNameAttr();
  func::FuncOp given;
  if (!name) {
    auto ops = target.getState().getPayloadOps(step.getFunction());
    if (llvm::hasSingleElement(ops))
      given = dyn_cast<func::FuncOp>(*ops.begin());
    if (!given)
      return target.refuse("expected a handle to one 'func.func'");
    name = SymbolRefAttr::get(given);
  }
  Operation *parent = target.getOp()->getParentOp();
  auto found = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(parent, name);
  if (!found || !isa<FlatSymbolRefAttr>(name) || (given && given != found))
    return target.refuse("expected the function ")
           << name << " in the symbol table around the call";
  return found;
}

/// Whether `user` may have `value` as an operand.
static bool isVisible(Value value, Operation *user) {
  for (Region *region = user->getParentRegion();
       region != value.getParentRegion(); region = region->getParentRegion())
    if (!region ||
        region->getParentOp()->hasTrait<OpTrait::IsIsolatedFromAbove>())
      return false;
  return DominanceInfo().properlyDominates(value, user);
}

static bool isValid(Operation *op) {
  return succeeded(op->getName().verifyInvariants(op)) &&
         succeeded(op->getName().verifyRegionInvariants(op));
}

static Outcome refuseAt(const Target &target, Location loc, StringRef message,
                        StringRef note) {
  Outcome refusal = target.refuse(message);
  refusal.attachNote(loc) << note;
  return refusal;
}

/// Calls `function` on `inputs`, and appends its results to `replacements`, as
/// values of the types `wanted`.
static Result<func::CallOp>
buildCall(OpBuilder &builder, ops::CastAndCallOp step, func::FuncOp function,
          SmallVector<Value> inputs, TypeRange wanted,
          SmallVectorImpl<Value> &replacements, const Target &target) {
  TypeConverter converter;
  for (Operation &op : step.getConversions().getOps())
    cast<TypeConverterBuilderOpInterface>(op).populateTypeMaterializations(
        converter);
  auto refuse = [&](Type from, Type to) -> Outcome {
    return target.refuse("expected a conversion from ")
           << from << " to " << to << ", got none";
  };

  for (auto [input, type] : llvm::zip(inputs, function.getArgumentTypes())) {
    Type from = input.getType();
    if (from != type)
      input = converter.materializeSourceConversion(builder, input.getLoc(),
                                                    type, input);
    if (!input)
      return refuse(from, type);
  }
  auto call =
      func::CallOp::create(builder, target.getOp()->getLoc(), function, inputs);
  for (auto [result, type] : llvm::zip(call.getResults(), wanted)) {
    replacements.push_back(result.getType() == type
                               ? result
                               : converter.materializeTargetConversion(
                                     builder, call.getLoc(), type, result));
    if (!replacements.back())
      return refuse(result.getType(), type);
  }
  return call;
}

/// Whether the user of `use` would be valid with `value` in its place. An
/// affine op, for one, restricts where its operands come from.
static bool accepts(OpOperand &use, Value value) {
  Value old = use.get();
  use.set(value);
  Operation *parent = use.getOwner()->getParentOp();
  // These two verify the ops in them.
  bool valid =
      isValid(use.getOwner()) &&
      (!isa<vector::MaskingOpInterface, InParallelOpInterface>(parent) ||
       isValid(parent));
  use.set(old);
  return valid;
}

static Result<func::CallOp> insertCall(RewriterBase &rewriter,
                                       ops::CastAndCallOp step,
                                       const Target &target) {
  Operation *point = target.getOp();
  if (!point->getBlock() ||
      point->getParentOp()->hasTrait<OpTrait::SymbolTable>() ||
      (step.getInsertAfter() && point->hasTrait<OpTrait::IsTerminator>()))
    return target.refuse("expected a place that can hold a call, got one ")
           << (step.getInsertAfter() ? "after '" : "before '")
           << point->getName() << "'";
  auto getValues = [&](Value handle) {
    return handle ? llvm::to_vector(target.getState().getPayloadValues(handle))
                  : SmallVector<Value>();
  };
  SmallVector<Value> inputs = getValues(step.getInputs()),
                     outputs = getValues(step.getOutputs());
  if (DenseSet<Value>(llvm::from_range, outputs).size() != outputs.size())
    return target.refuse("expected distinct outputs, got one twice");
  GRAFT_TRY(func::FuncOp function, findFunction(step, target));
  if (function.getNumArguments() != inputs.size() ||
      function.getNumResults() != outputs.size())
    return target.refuse("expected the inputs and outputs of ")
           << function.getFunctionType() << ", got " << inputs.size() << " and "
           << outputs.size();

  // An output may be an input too, whose new uses must stay.
  SmallVector<std::pair<OpOperand *, size_t>> uses;
  for (auto [position, output] : llvm::enumerate(outputs))
    for (OpOperand &use : output.getUses())
      uses.emplace_back(&use, position);

  Rollback rollback(rewriter);
  if (step.getInsertAfter())
    rewriter.setInsertionPointAfter(point);
  SmallVector<Value> replacements;
  GRAFT_TRY(func::CallOp call,
            buildCall(rewriter, step, function, inputs,
                      ValueRange(outputs).getTypes(), replacements, target));
  // A function takes any call, and its verifier would walk the whole body.
  Operation *parent = call->getParentOp();
  if (failed(rollback.verifyCreated()) ||
      (!isa<FunctionOpInterface>(parent) && !isValid(parent)))
    return rollback.refuse(target, "next to a call");
  for (Value input : inputs)
    if (!isVisible(input, call))
      return refuseAt(target, input.getLoc(),
                      "expected inputs that are defined before the call",
                      "this one is not");
  for (auto [use, position] : uses)
    if (!isVisible(replacements[position], use->getOwner()) ||
        !accepts(*use, replacements[position]))
      return refuseAt(target, use->getOwner()->getLoc(),
                      "expected users of the outputs that can take the "
                      "results of the call",
                      "this one cannot");
  for (auto [use, position] : uses)
    use->set(replacements[position]);
  Outcome isAffineKept = requireNoAffineUser(replacements, target);
  for (auto [use, position] : uses)
    use->set(outputs[position]);
  GRAFT_CHECK(std::move(isAffineKept));
  rollback.commit();

  for (auto [use, position] : uses)
    rewriter.modifyOpInPlace(use->getOwner(),
                             [&] { use->set(replacements[position]); });
  return call;
}

Outcome ops::CastAndCallOp::apply(TransformRewriter &rewriter,
                                  TransformResults &results,
                                  TransformState &state) {
  size_t numPoints = llvm::range_size(state.getPayloadOps(getInsertionPoint()));
  if (numPoints != 1)
    return emitSilenceableError()
           << "expected one insertion point, got " << numPoints;
  return graft::detail::applyToEach(
      *this, rewriter, results, state,
      [&](ResultList &list, Target &target) -> Outcome {
        GRAFT_TRY(func::CallOp call, insertCall(rewriter, *this, target));
        list.push_back(call);
        return Outcome::success();
      });
}
