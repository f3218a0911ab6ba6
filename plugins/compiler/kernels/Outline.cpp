#include "Outline.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;

SmallVector<Operation *> graft::getMembers(const Kernel &kernel) {
  SmallVector<Operation *> members = {kernel.root};
  size_t missing = llvm::count_if(
      kernel.prologues, [](const Kernel::Neighbour &n) { return bool(n); });
  for (Operation *op = kernel.root; missing != 0; op = op->getPrevNode())
    if (llvm::any_of(kernel.prologues,
                     [&](const Kernel::Neighbour &n) { return n.op == op; })) {
      members.insert(members.begin(), op);
      --missing;
    }
  if (kernel.epilogue)
    members.push_back(kernel.epilogue.op);
  return members;
}

bool graft::isOwnTemporary(Value value, ArrayRef<Operation *> members) {
  auto alloc = value.getDefiningOp<memref::AllocOp>();
  return alloc && alloc->getBlock() == members.front()->getBlock() &&
         llvm::all_of(value.getUsers(), [&](Operation *user) {
           return llvm::is_contained(members, user);
         });
}

void graft::eraseMembers(RewriterBase &rewriter,
                         ArrayRef<Operation *> members) {
  llvm::SetVector<Operation *> allocs;
  for (Operation *member : members)
    for (Value operand : member->getOperands())
      if (auto alloc = operand.getDefiningOp<memref::AllocOp>())
        allocs.insert(alloc);
  for (Operation *member : llvm::reverse(members))
    rewriter.eraseOp(member);
  for (Operation *alloc : allocs)
    if (alloc->use_empty())
      rewriter.eraseOp(alloc);
}
