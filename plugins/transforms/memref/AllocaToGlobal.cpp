#include "BufferUses.h"
#include "Callers.h"
#include "graft/Analysis/Alias.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "AllocaToGlobal.ops.inc"

using namespace mlir;
using namespace graft;

/// Whether several runs of the body of `op` may share a global at one time.
static bool runsConcurrently(Operation *op, bool isPerBlock) {
  if (auto forall = dyn_cast<scf::ForallOp>(op)) {
    if (forall.isNormalized() &&
        llvm::all_of(forall.getMixedUpperBound(), isOneInteger))
      return false;
    return !isPerBlock || !forall.getMapping() ||
           llvm::none_of(*forall.getMapping(),
                         llvm::IsaPred<gpu::GPUBlockMappingAttr>);
  }
  if (isa<gpu::LaunchOp, gpu::GPUFuncOp>(op))
    return !isPerBlock;
  StringRef dialect = op->getName().getDialectNamespace();
  return isa<scf::ParallelOp, affine::AffineParallelOp>(op) ||
         dialect == "omp" || dialect == "acc" || dialect == "async";
}

static Outcome refuseSharing(const Target &target, Operation *cause,
                             const Twine &got) {
  Outcome refusal = target.refuse(
      "expected a buffer of which one is alive at a time, got one " + got);
  refusal.attachNote(cause->getLoc()) << "because of this op";
  return refusal;
}

/// Whether `op` lies in a loop, of regions or of branches.
static bool mayRunAgain(Operation *op) {
  for (; op->getBlock(); op = op->getParentOp())
    if (!op->getBlock()->isEntryBlock() ||
        isa<LoopLikeOpInterface>(op->getParentOp()))
      return true;
  return false;
}

/// Refuses if two runs of `alloca` could tell that they share their memory.
static Outcome checkOneAliveAtATime(memref::AllocaOp alloca,
                                    const Target &target) {
  BufferUses uses(alloca);
  if (uses.reads.empty())
    return Outcome::success();
  if (!uses.escapes.empty() && mayRunAgain(alloca))
    return refuseSharing(target, uses.escapes.front()->getOwner(),
                         "that may outlive an iteration of its loop");

  bool isPerBlock = isInWorkgroupMemory(alloca);
  Operation *home = alloca->getParentOfType<FunctionOpInterface>();
  SmallVector<Operation *> pending = {alloca};
  DenseSet<Operation *> seen;
  while (!pending.empty()) {
    Operation *site = pending.pop_back_val();
    for (Operation *op = site->getParentOp(); op; op = op->getParentOp()) {
      if (runsConcurrently(op, isPerBlock))
        return refuseSharing(target, op, "for each parallel iteration");
      if (op == home && site != alloca)
        return refuseSharing(target, site, "in a recursive function");
      if (!isa<FunctionOpInterface>(op))
        continue;
      if (seen.insert(op).second)
        llvm::append_range(pending,
                           target.getStep().getShared<Callers>().of(op));
      break;
    }
  }
  return Outcome::success();
}

Outcome ops::AllocaToGlobalOp::applyToOne(TransformRewriter &rewriter,
                                          memref::AllocaOp alloca,
                                          ResultList &results, Target &target) {
  MemRefType type = alloca.getType();
  if (alloca->getNumOperands() != 0)
    return target.refuse("expected a static size and layout, got ") << type;
  Operation *table = alloca->getParentWithTrait<OpTrait::SymbolTable>();
  if (!table)
    return target.refuse("expected a buffer in a symbol table, got none");
  if (target.checksMeaning())
    GRAFT_CHECK(checkOneAliveAtATime(alloca, target));

  // The table places the global, as it makes its name unique.
  OpBuilder detached(alloca.getContext());
  IntegerAttr alignment = alloca.getAlignmentAttr();
  auto global = memref::GlobalOp::create(
      detached, alloca.getLoc(), "alloca", detached.getStringAttr("private"),
      type, /*initial_value=*/Attribute(), /*constant=*/false,
      alignment && alignment.getInt() != 0 ? alignment : nullptr);
  target.getStep()
      .getShared<SymbolTableCollection>()
      .getSymbolTable(table)
      .insert(global);
  results.push_back(rewriter.replaceOpWithNewOp<memref::GetGlobalOp>(
      alloca, type, global.getName()));
  results.push_back(global);
  return Outcome::success();
}
