#include "graft/Analysis/Escape.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"
#include "graft/Steps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "BufferLoopHoisting.ops.inc"

using namespace mlir;
using namespace graft;

namespace {

/// Follows a buffer that the body of a loop allocates, under all its names.
class Lifetime {
public:
  Lifetime(Operation *allocation, SymbolTableCollection &tables)
      : allocation(allocation), tables(tables) {}

  /// Whether nothing can reach the buffer once its iteration is over.
  bool endsWithIteration() {
    addNames(allocation->getResults());
    for (size_t next = 0; next < names.size(); ++next)
      for (OpOperand &use : names[next].getUses())
        if (isAsynchronous(use) || !follow(use))
          return false;
    return true;
  }

private:
  void addNames(ValueRange values) {
    for (Value value : values)
      if (isa<BaseMemRefType, TensorType>(value.getType()))
        names.insert(value);
  }

  /// Adds each result and block argument that `op` may give the buffer.
  void addNamesIn(Operation *op) {
    addNames(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        addNames(block.getArguments());
  }

  static bool isAsynchronous(OpOperand &use) {
    Operation *home = use.get().getParentRegion()->getParentOp();
    for (Operation *op = use.getOwner(); op != home; op = op->getParentOp()) {
      auto queued = dyn_cast<gpu::AsyncOpInterface>(op);
      StringRef dialect = op->getName().getDialectNamespace();
      if ((queued && queued.getAsyncToken()) || dialect == "async" ||
          dialect == "omp" || dialect == "acc")
        return true;
    }
    return false;
  }

  bool followCall(CallOpInterface call, Value buffer) {
    auto callee = dyn_cast_if_present<FunctionOpInterface>(
        call.resolveCallableInTable(&tables));
    if (!callee)
      return false;
    addNames(call->getResults());
    for (auto [operand, argument] :
         llvm::zip(call.getArgOperands(),
                   callee.isExternal() ? ValueRange() : callee.getArguments()))
      if (operand == buffer)
        names.insert(argument);
    return true;
  }

  /// Adds the names that `use` gives the buffer; false if it loses track of it.
  bool follow(OpOperand &use) {
    Operation *user = use.getOwner();
    if (user->hasTrait<OpTrait::IsTerminator>()) {
      Operation *parent = user->getParentOp();
      for (Block *successor : user->getSuccessors())
        addNames(successor->getArguments());
      if (!isa<FunctionOpInterface>(parent))
        addNamesIn(parent);
      return parent != allocation->getParentOp();
    }
    if (auto call = dyn_cast<CallOpInterface>(user))
      return followCall(call, use.get());
    if (hasEffect<MemoryEffects::Free>(user, use.get()))
      return isa<memref::DeallocOp>(user) &&
             use.get().getDefiningOp() == allocation &&
             user->getBlock() == allocation->getBlock();
    if (isa<memref::ReallocOp>(user) || exposesAddress(use))
      return false;

    addNamesIn(user);
    if (!isa<MemoryEffectOpInterface>(user))
      return isa<RegionBranchOpInterface, gpu::LaunchFuncOp>(user);
    return !mayStoreMemRef(use);
  }

  Operation *allocation;
  SymbolTableCollection &tables;
  llvm::SetVector<Value> names;
};

} // namespace

/// The sequential loops directly around `allocation` that define none of its
/// operands, innermost first.
static SmallVector<LoopLikeOpInterface>
findInvariantLoops(Operation *allocation) {
  SmallVector<LoopLikeOpInterface> loops;
  for (Operation *op = allocation->getParentOp();
       isa_and_present<scf::ForOp, scf::WhileOp, affine::AffineForOp>(op) &&
       op->getBlock();
       op = op->getParentOp()) {
    if (llvm::any_of(allocation->getOperands(),
                     [&](Value operand) { return isDefinedIn(op, operand); }))
      break;
    loops.push_back(cast<LoopLikeOpInterface>(op));
  }
  return loops;
}

/// A size may be negative when its loop does not run, and would then corrupt
/// the stack.
static void clampSizes(RewriterBase &rewriter, memref::AllocaOp alloca) {
  rewriter.setInsertionPoint(alloca);
  for (OpOperand &size : alloca.getDynamicSizesMutable()) {
    if (isNonNegative(size.get()) ||
        size.get().getDefiningOp<ShapedDimOpInterface>())
      continue;
    Value clamped = arith::MaxSIOp::create(
        rewriter, alloca.getLoc(), size.get(),
        arith::ConstantIndexOp::create(rewriter, alloca.getLoc(), 0));
    rewriter.modifyOpInPlace(alloca, [&] { size.set(clamped); });
  }
}

static void hoist(RewriterBase &rewriter, Operation *allocation,
                  SymbolTableCollection &tables) {
  SmallVector<LoopLikeOpInterface> loops = findInvariantLoops(allocation);
  if (loops.empty())
    return;
  if (!Lifetime(allocation, tables).endsWithIteration()) {
    noteUntransformed(allocation, "expected a buffer that ends with its "
                                  "iteration, got one that may outlive it");
    return;
  }
  rewriter.moveOpBefore(allocation, loops.back());
  for (Operation *user : allocation->getUsers())
    if (isa<memref::DeallocOp>(user))
      rewriter.moveOpAfter(user, loops.back());
  if (auto alloca = dyn_cast<memref::AllocaOp>(allocation);
      alloca && !llvm::all_of(loops, isKnownToIterate))
    clampSizes(rewriter, alloca);
}

Outcome ops::BufferLoopHoistingOp::applyToOne(TransformRewriter &rewriter,
                                              Operation *root, ResultList &,
                                              Target &target) {
  SmallVector<Operation *> allocations;
  root->walk([&](memref::AllocOp op) { allocations.push_back(op); });
  root->walk([&](memref::AllocaOp op) { allocations.push_back(op); });
  for (Operation *allocation : allocations)
    hoist(rewriter, allocation,
          target.getStep().getShared<SymbolTableCollection>());
  return Outcome::success();
}
