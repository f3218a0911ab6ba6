#include "Loops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;

Value IndexBuilder::get(int64_t number) const {
  return arith::ConstantIndexOp::create(builder, loc, number);
}

Value IndexBuilder::get(OpFoldResult size) const {
  return getValueOrCreateConstantIndexOp(builder, loc, size);
}

Value IndexBuilder::add(Value a, Value b) const {
  return builder.createOrFold<arith::AddIOp>(loc, a, b);
}

Value IndexBuilder::sub(Value a, Value b) const {
  return builder.createOrFold<arith::SubIOp>(loc, a, b);
}

Value IndexBuilder::mul(Value a, Value b) const {
  return builder.createOrFold<arith::MulIOp>(loc, a, b);
}

Value IndexBuilder::div(Value a, Value b) const {
  return builder.createOrFold<arith::DivUIOp>(loc, a, b);
}

Value IndexBuilder::rem(Value a, Value b) const {
  return builder.createOrFold<arith::RemUIOp>(loc, a, b);
}

Value IndexBuilder::ceilDiv(Value a, Value b) const {
  return div(add(a, sub(b, get(1))), b);
}

Value IndexBuilder::min(Value a, Value b) const {
  return builder.createOrFold<arith::MinUIOp>(loc, a, b);
}

Value IndexBuilder::max(Value a, Value b) const {
  return builder.createOrFold<arith::MaxUIOp>(loc, a, b);
}

Value IndexBuilder::isLess(Value a, Value b) const {
  return builder.createOrFold<arith::CmpIOp>(loc, arith::CmpIPredicate::ult, a,
                                             b);
}

Value IndexBuilder::count(ArrayRef<unsigned> loops,
                          ArrayRef<OpFoldResult> sizes) const {
  Value product = get(1);
  for (unsigned loop : loops)
    product = mul(product, get(sizes[loop]));
  return product;
}

void IndexBuilder::split(Value linear, ArrayRef<unsigned> loops,
                         ArrayRef<OpFoldResult> sizes,
                         MutableArrayRef<Value> point) const {
  if (loops.empty())
    return;
  for (unsigned loop : llvm::reverse(loops.drop_front())) {
    Value size = get(sizes[loop]);
    point[loop] = rem(linear, size);
    linear = div(linear, size);
  }
  point[loops.front()] = linear;
}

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
