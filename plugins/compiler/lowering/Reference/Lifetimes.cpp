#include "Reference/Builders.h"
#include "Reference/Reference.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace graft::reference {
#define GEN_PASS_DEF_GRAFTREFERENCELIFETIMES
#include "Reference.h.inc"
} // namespace graft::reference

using namespace mlir;
using namespace graft;
using namespace graft::reference;

constexpr int64_t maxStackElements = 1024;

/// Whether `buffer` and its views are only read and written, within `block`.
static bool staysWithin(Value buffer, Block &block) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    if (!block.findAncestorOpInBlock(*user))
      return false;
    if (isa<ViewLikeOpInterface, memref::DimOp>(user))
      return llvm::all_of(user->getResults(), [&](Value view) {
        return !isa<BaseMemRefType>(view.getType()) || staysWithin(view, block);
      });
    return !hasEffect<MemoryEffects::Free>(user) &&
           (hasEffect<MemoryEffects::Read>(user, buffer) ||
            hasEffect<MemoryEffects::Write>(user, buffer));
  });
}

namespace {

struct Lifetimes : reference::impl::GraftReferenceLifetimesBase<Lifetimes> {
  void runOnOperation() override {
    getOperation().walk([](memref::AllocaOp alloca) {
      MemRefType type = alloca.getType();
      if (type.hasStaticShape() && type.getNumElements() <= maxStackElements)
        return;
      LocBuilder b(alloca.getLoc(), alloca);
      Value buffer = memref::AllocOp::create(b, type, alloca.getDynamicSizes(),
                                             alloca.getSymbolOperands(),
                                             alloca.getAlignmentAttr());
      replace(alloca, buffer);
    });
    getOperation().walk([](memref::AllocOp alloc) {
      Block &block = *alloc->getBlock();
      if (!block.mightHaveTerminator() || !staysWithin(alloc, block))
        return;
      LocBuilder b(alloc.getLoc(), block.getTerminator());
      memref::DeallocOp::create(b, alloc);
    });
  }
};

} // namespace
