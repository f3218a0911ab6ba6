#include "Prepare/DescribeCalls.h"

#include "Passes.h"
#include "graft/Backend/Attributes.h"
#include "graft/Backend/Description.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTADDEXTENTFUNCTIONS
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

static bool hasAttribute(BlockArgument argument, StringRef name) {
  return cast<func::FuncOp>(argument.getOwner()->getParentOp())
             .getArgAttr(argument.getArgNumber(), name) != nullptr;
}

/// Whether each use of `buffer`, and of its views, is known to only read it.
static bool isOnlyRead(Value buffer) {
  SmallVector<Value> views = {buffer};
  while (!views.empty()) {
    Value view = views.pop_back_val();
    for (Operation *user : view.getUsers()) {
      if (isa<ViewLikeOpInterface, memref::TransposeOp>(user))
        llvm::append_range(views, user->getResults());
      else if (!isa<memref::DimOp>(user) &&
               (!hasEffect<MemoryEffects::Read>(user, view) ||
                hasEffect<MemoryEffects::Write, MemoryEffects::Free>(user,
                                                                     view) ||
                llvm::any_of(user->getResultTypes(),
                             llvm::IsaPred<TensorType, BaseMemRefType>)))
        return false;
    }
  }
  return true;
}

void graft::markUnwrittenArguments(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments())
    if (isa<MemRefType>(argument.getType()) &&
        !hasAttribute(argument, resultAttrName) &&
        !hasAttribute(argument, readOnlyAttrName) && isOnlyRead(argument))
      function.setArgAttr(argument.getArgNumber(), unwrittenAttrName,
                          UnitAttr::get(function.getContext()));
}

/// The value that graft-buffer-signature made a function store in `result`;
/// null unless there is just one, and nothing else accesses the buffer.
static Value getStoredValue(BlockArgument result) {
  Value stored;
  for (OpOperand &use : result.getUses()) {
    Operation *user = use.getOwner();
    if (isa<memref::DimOp>(user))
      continue;
    if (stored || use.getOperandNumber() != 1 ||
        !isa<bufferization::MaterializeInDestinationOp, memref::CopyOp>(user))
      return nullptr;
    stored = user->getOperand(0);
  }
  return stored;
}

static SmallVector<int64_t> getDynamicDims(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  return llvm::filter_to_vector(llvm::seq(type.getRank()), [&](int64_t dim) {
    return type.isDynamicDim(dim);
  });
}

static SmallVector<BlockArgument> getDynamicResults(func::FuncOp function) {
  return llvm::filter_to_vector(
      function.getArguments(), [](BlockArgument argument) {
        auto type = dyn_cast<MemRefType>(argument.getType());
        return type && !type.hasStaticShape() &&
               hasAttribute(argument, resultAttrName);
      });
}

void graft::describeResults(func::FuncOp function, Extents &atStart) {
  for (BlockArgument result : getDynamicResults(function)) {
    Value stored = getStoredValue(result);
    if (!stored)
      continue;
    auto extents =
        llvm::map_to_vector(getDynamicDims(result), [&](int64_t dim) {
          return atStart.getExtent(stored, dim);
        });
    if (!llvm::is_contained(extents, Value()))
      recordResultExtents(result, extents);
  }
}

/// Whether a second run of `function` could be told from the first.
static bool hasSideEffects(func::FuncOp function) {
  auto isResult = [&](Value value) {
    auto argument = dyn_cast_if_present<BlockArgument>(value);
    return argument && argument.getOwner() == &function.front() &&
           hasAttribute(argument, resultAttrName);
  };
  auto isOwn = [&](Value value) {
    return value && (isResult(value) || isa<TensorType>(value.getType()) ||
                     isa_and_present<memref::AllocOp, memref::AllocaOp>(
                         value.getDefiningOp()));
  };
  return function.getBody()
      .walk([&](Operation *op) {
        SmallVector<MemoryEffects::EffectInstance> effects;
        if (isa<cf::AssertOp>(op) || isMemoryEffectFree(op))
          return WalkResult::advance();
        if (auto known = dyn_cast<MemoryEffectOpInterface>(op))
          known.getEffects(effects);
        else if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
          return WalkResult::interrupt();
        for (const MemoryEffects::EffectInstance &effect : effects)
          if (isa<MemoryEffects::Write>(effect.getEffect()) &&
              !isOwn(effect.getValue()))
            return WalkResult::interrupt();
        return WalkResult::advance();
      })
      .wasInterrupted();
}

/// Makes `function` store the dynamic extents of its results in their place.
static void returnExtents(func::FuncOp function) {
  auto builder = OpBuilder::atBlockTerminator(&function.front());
  Location location = function.getLoc();
  SmallVector<Value> extents;
  for (BlockArgument result : getDynamicResults(function))
    for (int64_t dim : getDynamicDims(result))
      extents.push_back(linalg::createOrFoldDimOp(builder, location,
                                                  getStoredValue(result), dim));

  llvm::BitVector results(function.getNumArguments());
  SetVector<Operation *> dependents;
  for (BlockArgument argument : function.getArguments()) {
    if (!hasAttribute(argument, resultAttrName))
      continue;
    results.set(argument.getArgNumber());
    getForwardSlice(argument, &dependents);
  }
  for (Operation *op : dependents)
    op->dropAllReferences();
  for (Operation *op : dependents)
    op->erase();
  // A function of the func dialect takes any list of arguments.
  (void)function.eraseArguments(results);
  (void)function.insertArgument(
      function.getNumArguments(),
      MemRefType::get(std::ssize(extents), builder.getIndexType()),
      builder.getDictionaryAttr({{resultAttrName, builder.getUnitAttr()}}),
      location);
  for (auto [position, extent] : llvm::enumerate(extents))
    memref::StoreOp::create(
        builder, location, extent, function.getArguments().back(),
        Value(arith::ConstantIndexOp::create(builder, location, position)));
}

static bool needsExtentFunction(func::FuncOp function) {
  if (!function.isPublic() || !function.getBody().hasOneBlock())
    return false;
  SmallVector<BlockArgument> results = getDynamicResults(function);
  return llvm::any_of(results,
                      [](BlockArgument result) {
                        return !hasAttribute(result, shapeAttrName);
                      }) &&
         llvm::all_of(results, getStoredValue) && !hasSideEffects(function);
}

namespace {

struct AddExtentFunctions
    : graft::impl::GraftAddExtentFunctionsBase<AddExtentFunctions> {
  void runOnOperation() override {
    if (llvm::none_of(getOperation().getOps<func::FuncOp>(),
                      needsExtentFunction))
      return markAllAnalysesPreserved();
    SymbolTable symbols(getOperation());
    for (func::FuncOp function : llvm::filter_to_vector(
             getOperation().getOps<func::FuncOp>(), needsExtentFunction)) {
      func::FuncOp copy = function.clone();
      copy.setName("graft_extents_" + getCName(function.getName()));
      returnExtents(copy);
      StringAttr name = symbols.insert(copy);
      for (BlockArgument result : getDynamicResults(function))
        function.setArgAttr(result.getArgNumber(), shapeAttrName, name);
    }
  }
};

} // namespace
