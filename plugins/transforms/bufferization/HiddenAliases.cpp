#include "HiddenAliases.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"

using namespace mlir;
using namespace graft;
using bufferization::OneShotAnalysisState;

namespace {

/// What the results of a function share, by their positions.
struct SharedResults {
  SmallVector<unsigned> readOnly;
  SmallVector<std::pair<unsigned, unsigned>> pairs;
};

} // namespace

/// A caller decides for itself whether it may write to what it passed in.
static bool mayBeReadOnly(Value value, func::FuncOp function,
                          const OneShotAnalysisState &analysis) {
  bool isReadOnly = false;
  analysis.applyOnAliases(value, [&](Value alias) {
    isReadOnly |= !analysis.isWritable(alias) &&
                  !llvm::is_contained(function.getArguments(), alias);
  });
  return isReadOnly;
}

static SharedResults findSharedResults(func::FuncOp function,
                                       const OneShotAnalysisState &analysis) {
  SharedResults shared;
  for (auto terminator : function.getOps<func::ReturnOp>()) {
    SmallVector<OpOperand *> earlier;
    for (OpOperand &result : terminator->getOpOperands()) {
      if (!isa<TensorType>(result.get().getType()) ||
          !analysis.isInPlace(result))
        continue;
      if (mayBeReadOnly(result.get(), function, analysis))
        shared.readOnly.push_back(result.getOperandNumber());
      for (OpOperand *other : earlier)
        if (analysis.areAliasingBufferizedValues(other->get(), result.get()))
          shared.pairs.emplace_back(other->getOperandNumber(),
                                    result.getOperandNumber());
      earlier.push_back(&result);
    }
  }
  return shared;
}

static bool mayStoreTo(Operation *op, SymbolRefAttr global) {
  return op
      ->walk([&](Operation *nested) {
        auto store = dyn_cast<ml_program::GlobalStoreOp>(nested);
        return (store ? store.getGlobal() == global
                      : isa<CallOpInterface>(nested))
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether the global may change while an alias of `load` is still to be read.
static bool mayOutliveStore(ml_program::GlobalLoadOp load,
                            const OneShotAnalysisState &analysis) {
  Operation *last = load;
  bool leavesBlock = false;
  analysis.applyOnAliases(load, [&](Value alias) {
    for (Operation *user : alias.getUsers()) {
      Operation *outer = load->getBlock()->findAncestorOpInBlock(*user);
      if (!outer || outer->hasTrait<OpTrait::IsTerminator>())
        leavesBlock = true;
      else if (last->isBeforeInBlock(outer))
        last = outer;
    }
  });
  return leavesBlock ||
         std::any_of(
             load->getIterator(), std::next(last->getIterator()),
             [&](Operation &op) { return mayStoreTo(&op, load.getGlobal()); });
}

HiddenAliases::~HiddenAliases() {
  for (Value marker : llvm::make_second_range(markers))
    rewriter.eraseOp(marker.getDefiningOp());
}

void HiddenAliases::tell(OneShotAnalysisState &analysis) const {
  for (auto [result, marker] : markers)
    analysis.unionAliasSets(result, marker);
  for (auto [left, right] : aliases)
    analysis.unionAliasSets(left, right);
}

bool HiddenAliases::markReadOnly(Value result) {
  Value &marker = markers[result];
  if (marker)
    return false;
  rewriter.setInsertionPoint(result.getDefiningOp());
  marker = UnrealizedConversionCastOp::create(rewriter, result.getLoc(),
                                              result.getType(), ValueRange())
               .getResult(0);
  return true;
}

bool HiddenAliases::learn(const OneShotAnalysisState &analysis) {
  SymbolTableCollection symbols;
  DenseMap<Operation *, SharedResults> functions;
  SmallVector<Value> readOnly;
  SmallVector<ml_program::GlobalLoadOp> loads;
  bool isNew = false;
  root->walk([&](Operation *op) {
    if (auto load = dyn_cast<ml_program::GlobalLoadOp>(op);
        load && isa<RankedTensorType>(load.getType())) {
      // A global that is out of sight may be mutable.
      ml_program::GlobalOp global = load.getGlobalOp(symbols);
      if ((!global || global.getIsMutable()) && mayOutliveStore(load, analysis))
        loads.push_back(load);
    }
    auto call = dyn_cast<func::CallOp>(op);
    if (!call || !analysis.getOptions().bufferizeFunctionBoundaries)
      return;
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (!callee)
      return;
    auto [shared, isFirstCall] = functions.try_emplace(callee);
    if (isFirstCall)
      shared->second = findSharedResults(callee, analysis);
    for (unsigned index : shared->second.readOnly)
      readOnly.push_back(call.getResult(index));
    for (auto [left, right] : shared->second.pairs)
      isNew |= aliases.insert({call.getResult(left), call.getResult(right)});
  });

  for (Value result : readOnly)
    isNew |= markReadOnly(result);
  for (ml_program::GlobalLoadOp load : loads) {
    rewriter.setInsertionPointAfter(load);
    auto copy = bufferization::AllocTensorOp::create(
        rewriter, load.getLoc(), cast<RankedTensorType>(load.getType()),
        ValueRange(), load);
    rewriter.replaceAllUsesExcept(load, copy, copy);
  }
  return isNew || !loads.empty();
}
