// Decides how long each temporary lives.

#include "Passes.h"

#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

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
      type.getNumElements(), DataLayout::closest(alloca)
                                 .getTypeSize(type.getElementType())
                                 .getKnownMinValue());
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

Operation *graft::findLastUse(Operation *allocation) {
  Operation *last = allocation;
  Block *block = allocation->getBlock();
  SetVector<Value> aliases;
  aliases.insert(allocation->getResult(0));
  auto addBuffers = [&](ValueRange values) {
    for (Value value : values)
      if (isa<BaseMemRefType>(value.getType()))
        aliases.insert(value);
  };
  // Whatever an op yields or holds may be any buffer that goes into it.
  auto addAllOf = [&](Operation *op) {
    addBuffers(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &nested : region)
        addBuffers(nested.getArguments());
  };
  for (size_t next = 0; next < aliases.size(); ++next) {
    for (Operation *user : aliases[next].getUsers()) {
      Operation *ancestor = block->findAncestorOpInBlock(*user);
      auto store = dyn_cast<memref::StoreOp>(user);
      if (!ancestor || ancestor->hasTrait<OpTrait::IsTerminator>() ||
          isa<memref::DeallocOp, memref::ExtractAlignedPointerAsIndexOp,
              UnrealizedConversionCastOp>(user) ||
          user->getName().getDialectNamespace() == "bufferization" ||
          (store && store.getValue() == aliases[next]))
        return nullptr;
      addAllOf(user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp()
                                                       : user);
      if (last->isBeforeInBlock(ancestor))
        last = ancestor;
    }
  }
  return last;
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

struct FreeBuffersPass : PassWrapper<FreeBuffersPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FreeBuffersPass)

  FreeBuffersPass() {
    bufferization::buildBufferDeallocationPipeline(byOwnership, {});
  }
  FreeBuffersPass(const FreeBuffersPass &other)
      : PassWrapper(other), byOwnership(other.byOwnership) {}

  StringRef getName() const override { return "GraftFreeBuffers"; }
  StringRef getArgument() const override { return "graft-free-buffers"; }
  StringRef getDescription() const override {
    return "Moves large buffers from the stack to the heap, and frees each "
           "temporary after its last use";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    byOwnership.getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (Operation &function : module.getOps())
      moveLargeBuffersToHeap(&function);

    SmallVector<std::pair<Value, Operation *>> lifetimes;
    bool hasEscapes = false;
    module.walk([&](memref::AllocOp alloc) {
      if (Operation *last = graft::findLastUse(alloc))
        lifetimes.emplace_back(alloc, last);
      else
        hasEscapes = true;
    });
    // Tracking owners at run time is for buffers that loops carry or functions
    // return. What neither way frees, the target frees when the call ends.
    if (hasEscapes && admitsOwnership(module)) {
      if (failed(runPipeline(byOwnership, module)))
        signalPassFailure();
      return;
    }
    OpBuilder builder(&getContext());
    for (auto [buffer, last] : lifetimes) {
      builder.setInsertionPointAfter(last);
      memref::DeallocOp::create(builder, buffer.getLoc(), buffer);
    }
  }

  OpPassManager byOwnership{ModuleOp::getOperationName()};
};

} // namespace

void graft::registerFreeBuffersPass() { PassRegistration<FreeBuffersPass>(); }
