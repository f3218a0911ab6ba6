// Decides how long each temporary lives.

#include "Memory/HoistDeallocs.h"
#include "Memory/LastUse.h"
#include "Passes.h"
#include "graft/Types.h"

#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTFREEBUFFERS
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// The largest buffer that stays on the stack, and the most for one function.
/// A thread's stack may have as little as 128 KiB.
constexpr uint64_t maxStackBuffer = 16 << 10;
constexpr uint64_t maxStackFrame = 48 << 10;

static uint64_t getBytes(memref::AllocaOp alloca) {
  MemRefType type = alloca.getType();
  if (!type.hasStaticShape())
    return UINT64_MAX;
  if (isa<BaseMemRefType>(type.getElementType()))
    return 0;
  return llvm::SaturatingMultiply<uint64_t>(
      type.getNumElements(), graft::getElementBytes(type.getElementType()));
}

static void moveLargeBuffersToHeap(Operation *function) {
  IRRewriter rewriter(function->getContext());
  uint64_t frame = 0;
  function->walk([&](memref::AllocaOp alloca) {
    uint64_t bytes = getBytes(alloca);
    // LLVM keeps most of the smallest in registers.
    if (bytes <= 64)
      return;
    if (bytes <= maxStackBuffer && frame + bytes <= maxStackFrame) {
      frame += bytes;
      return;
    }
    rewriter.setInsertionPoint(alloca);
    rewriter.replaceOpWithNewOp<memref::AllocOp>(
        alloca, alloca.getType(), alloca.getDynamicSizes(),
        alloca.getSymbolOperands(), alloca.getAlignmentAttr());
  });
}

/// Whether MLIR's deallocation by ownership takes the module.
static bool admitsOwnership(ModuleOp module) {
  WalkResult search = module.walk([](Operation *op) {
    bool isPlain = op->getNumSuccessors() == 0 &&
                   !hasEffect<MemoryEffects::Free>(op) &&
                   !llvm::is_contained({"llvm", "omp"},
                                       op->getName().getDialectNamespace()) &&
                   (op->getNumRegions() != 0 || !hasUnknownEffects(op) ||
                    isa<CallOpInterface>(op));
    return isPlain ? WalkResult::advance() : WalkResult::interrupt();
  });
  return !search.wasInterrupted();
}

namespace {

struct FreeBuffers : graft::impl::GraftFreeBuffersBase<FreeBuffers> {
  FreeBuffers() {
    // The passes of buffer-deallocation-pipeline, with a sound canonicalizer.
    trackOwners.addPass(
        memref::createExpandReallocPass({/*emitDeallocs=*/false}));
    trackOwners.addPass(graft::createGraftCanonicalize());
    trackOwners.addPass(
        bufferization::createOwnershipBasedBufferDeallocationPass());
    lowerDeallocs.addPass(graft::createGraftCanonicalize());
    lowerDeallocs.addPass(
        bufferization::createBufferDeallocationSimplificationPass());
    lowerDeallocs.addPass(bufferization::createLowerDeallocationsPass());
    lowerDeallocs.addPass(createCSEPass());
    lowerDeallocs.addPass(graft::createGraftCanonicalize());
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    trackOwners.getDependentDialects(registry);
    lowerDeallocs.getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (Operation &function : module.getOps())
      moveLargeBuffersToHeap(&function);

    struct Lifetime {
      Value buffer;
      Operation *lastUse;
    };
    SmallVector<Lifetime> lifetimes;
    bool hasEscapes = false;
    module.walk([&](memref::AllocOp alloc) {
      if (Operation *last = graft::findLastUse(alloc))
        lifetimes.push_back({alloc, last});
      else
        hasEscapes = true;
    });
    // Tracking owners at run time is for buffers that loops carry or functions
    // return. What neither way frees, the target frees when the call ends.
    if (hasEscapes && admitsOwnership(module)) {
      if (failed(runPipeline(trackOwners, module)))
        return signalPassFailure();
      graft::hoistDeallocs(module);
      if (failed(runPipeline(lowerDeallocs, module)))
        signalPassFailure();
      return;
    }
    OpBuilder builder(&getContext());
    for (auto [buffer, last] : lifetimes) {
      builder.setInsertionPointAfter(last);
      memref::DeallocOp::create(builder, buffer.getLoc(), buffer);
    }
  }

  OpPassManager trackOwners{ModuleOp::getOperationName()};
  OpPassManager lowerDeallocs{ModuleOp::getOperationName()};
};

} // namespace
