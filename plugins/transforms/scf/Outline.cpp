#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Escape.h"
#include "graft/Analysis/MemoryAccesses.h"
#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

#include "Outline.ops.inc"

using namespace mlir;
using namespace graft;

static bool mayReturnStackMemory(Operation *op) {
  bool found = false;
  op->walk([&](memref::AllocaOp alloca) {
    for (Value result : op->getResults())
      found |= isa<BaseMemRefType>(result.getType()) &&
               mayAlias(result, alloca, ArgumentAliasing::Distinct);
  });
  return found;
}

/// Whether the address of stack memory that would now end with `op` may be
/// kept.
static bool mayLeakStackMemory(Operation *op) {
  SmallVector<Value> pending;
  op->walk([&](memref::AllocaOp alloca) {
    if (!op->isAncestor(
            alloca->getParentWithTrait<OpTrait::AutomaticAllocationScope>()))
      pending.push_back(alloca);
  });
  while (!pending.empty())
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      if (exposesAddress(use) || mayStoreMemRef(use))
        return true;
      for (Value result : use.getOwner()->getResults())
        if (isa<BaseMemRefType>(result.getType()))
          pending.push_back(result);
    }
  return false;
}

/// The function around `op`, which the new one will precede.
static Result<Operation *> findCaller(Operation *op, const Target &target) {
  Operation *caller = op->getParentOfType<FunctionOpInterface>();
  if (!caller ||
      SymbolTable::getNearestSymbolTable(op) != caller->getParentOp() ||
      !isa_and_present<ModuleOp, gpu::GPUModuleOp>(caller->getParentOp()))
    return target.refuse("expected an op inside a function of a module, got '")
           << op->getName() << "' outside one";
  return caller;
}

/// Puts `op` into an scf.execute_region, if both it and its parent allow that.
static Result<scf::ExecuteRegionOp> wrap(RewriterBase &rewriter, Operation *op,
                                         const Target &target) {
  Operation *parent = op->getParentOp();
  auto wrapper = scf::ExecuteRegionOp::create(rewriter, op->getLoc(),
                                              op->getResultTypes());
  rewriter.createBlock(&wrapper.getRegion());
  rewriter.replaceAllUsesWith(op->getResults(), wrapper.getResults());
  rewriter.moveOpBefore(
      op, scf::YieldOp::create(rewriter, op->getLoc(), op->getResults()));

  CapturedDiagnostics errors(op->getContext());
  if (succeeded(op->getName().verifyInvariants(op)) &&
      (isa<FunctionOpInterface>(parent) ||
       succeeded(parent->getName().verifyRegionInvariants(parent))))
    return wrapper;
  rewriter.moveOpBefore(op, wrapper);
  rewriter.replaceOp(wrapper, op->getResults());
  return target.refuse("expected an op that can leave its parent, got '")
         << op->getName() << "' in '" << parent->getName() << "'";
}

/// Moves `op` into the empty `function`, whose arguments stand for `captures`.
/// MLIR's outliner visits every use of a capture in the caller instead, which
/// is quadratic in the loops that share a bound.
static void moveInto(RewriterBase &rewriter, func::FuncOp function,
                     Operation *op, ValueRange captures) {
  Block *body = function.addEntryBlock();
  rewriter.setInsertionPointToEnd(body);
  rewriter.moveOpBefore(
      op, func::ReturnOp::create(rewriter, op->getLoc(), op->getResults()));
  IRMapping mapping;
  mapping.map(captures, body->getArguments());
  for (Value capture : captures) {
    rewriter.setInsertionPointToStart(body);
    if (auto constant = capture.getDefiningOp<arith::ConstantIndexOp>())
      rewriter.clone(*constant, mapping);
  }
  op->walk([&](Operation *nested) {
    for (OpOperand &use : nested->getOpOperands())
      if (Value inside = mapping.lookupOrNull(use.get()))
        rewriter.modifyOpInPlace(nested, [&] { use.set(inside); });
  });
  // An index that became a symbol can make an affine dimension of another.
  op->walk(
      [&](affine::AffineApplyOp apply) { legalizeAffineOp(rewriter, apply); });
}

/// Whether `op` may write memory that two of `captures` share.
static bool mayWriteOverlap(Operation *op, ValueRange captures) {
  AliasSet written(ArgumentAliasing::Distinct),
      earlier(ArgumentAliasing::Distinct);
  for (const MemoryAccess &access : collectAccesses(op))
    if (access.writes)
      written.insert(access.buffer);
  for (Value capture : captures) {
    if (!isa<BaseMemRefType>(capture.getType()) || !written.mayAlias(capture))
      continue;
    if (earlier.mayAlias(capture))
      return true;
    earlier.insert(capture);
  }
  return false;
}

Outcome ops::OutlineOp::applyToOne(TransformRewriter &rewriter, Operation *op,
                                   ResultList &results, Target &target) {
  StringRef name = getFuncName();
  if (name.empty())
    return target.refuse("expected a func_name, got an empty one");
  if (op->getNumRegions() == 0 || op->mightHaveTrait<OpTrait::IsTerminator>())
    return target.refuse("expected an op with a region that is no terminator, "
                         "got '")
           << op->getName() << "'";
  GRAFT_TRY(Operation * caller, findCaller(op, target));
  if (target.checksMeaning() && mayReturnStackMemory(op))
    return target.refuse("expected results that outlive a call, got one that "
                         "may be a 'memref.alloca'");
  if (target.checksMeaning() && mayLeakStackMemory(op))
    return target.refuse("expected stack memory that may end with a call, got "
                         "a 'memref.alloca' whose address may be kept");
  GRAFT_CHECK(requireNoAffineUser(op->getResults(), target));
  GRAFT_TRY(scf::ExecuteRegionOp wrapper, wrap(rewriter, op, target));

  SetVector<Value> used;
  getUsedValuesDefinedAbove(wrapper.getRegion(), used);
  ValueRange captures(used.getArrayRef());
  // The table must not yet hold the new function, whose name may be taken.
  SymbolTable &table =
      target.getStep().getShared<SymbolTableCollection>().getSymbolTable(
          caller->getParentOp());
  rewriter.setInsertionPoint(caller);
  auto function = func::FuncOp::create(
      rewriter, op->getLoc(), name,
      rewriter.getFunctionType(captures.getTypes(), op->getResultTypes()));
  table.insert(function);
  if (mayWriteOverlap(op, captures))
    function->setAttr(mayAliasAttrName, rewriter.getUnitAttr());

  rewriter.setInsertionPoint(op);
  auto call = func::CallOp::create(rewriter, op->getLoc(), function, captures);
  rewriter.replaceAllUsesWith(op->getResults(), call.getResults());
  moveInto(rewriter, function, op, captures);
  results.push_back(function);
  results.push_back(call);
  return Outcome::success();
}
