#include "Loops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;

void graft::emitSerialLoops(OpBuilder &builder, const Kernel &kernel,
                            ArrayRef<OpFoldResult> sizes,
                            Kernel::Values point) {
  IndexBuilder index(builder, kernel.root->getLoc());
  size_t depth = kernel.serialLoops.size();
  SmallVector<Value> zeros(depth, index.get(0)), ones(depth, index.get(1)),
      ends;
  for (unsigned loop : kernel.serialLoops)
    ends.push_back(index.get(sizes[loop]));

  bool inRegisters = kernel.accumulates && depth != 0;
  scf::LoopNest nest = scf::buildLoopNest(
      builder, index.loc, zeros, ends, ones,
      inRegisters ? kernel.emitStart(builder, point) : Kernel::Values(),
      [&](OpBuilder &inner, Location, ValueRange indices,
          ValueRange accumulators) -> scf::ValueVector {
        Kernel::Values full = point;
        for (auto [loop, value] : llvm::zip(kernel.serialLoops, indices))
          full[loop] = value;
        if (inRegisters)
          return kernel.emitStep(inner, full, accumulators);
        kernel.emitInPlace(inner, full);
        return {};
      });
  if (inRegisters)
    kernel.emitFinish(builder, point, nest.results);
}

void graft::emitWhere(const IndexBuilder &index, Value condition,
                      function_ref<void()> body) {
  if (!condition || getConstantIntValue(condition).value_or(0) != 0)
    return body();
  auto branch = scf::IfOp::create(index.builder, index.loc, condition);
  OpBuilder::InsertionGuard guard(index.builder);
  index.builder.setInsertionPointToStart(branch.thenBlock());
  body();
}
