#include "Hoisting/CarriedValues.h"

using namespace mlir;
using namespace graft;

void graft::carryInstead(RewriterBase &rewriter, scf::ForOp loop,
                         BlockArgument argument, Value init, Value yielded,
                         function_ref<Value(Value)> restore) {
  OpResult result = loop.getTiedLoopResult(argument);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(result.getUses()));
  rewriter.modifyOpInPlace(loop, [&] {
    loop.getTiedLoopInit(argument)->set(init);
    loop.getTiedLoopYieldedValue(argument)->set(yielded);
    argument.setType(init.getType());
    result.setType(init.getType());
  });
  rewriter.setInsertionPointAfter(loop);
  Value restored = restore(result);
  for (OpOperand *use : uses)
    rewriter.modifyOpInPlace(use->getOwner(), [&] { use->set(restored); });
}
