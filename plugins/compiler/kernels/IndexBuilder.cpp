#include "IndexBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace graft;
using arith::CmpIPredicate;

Value IndexBuilder::get(int64_t number) const {
  return arith::ConstantIndexOp::create(builder, loc, number);
}

Value IndexBuilder::get(OpFoldResult size) const {
  return getValueOrCreateConstantIndexOp(builder, loc, size);
}

Value IndexBuilder::materialize(IndexLike index) const {
  return index.value ? index.value : get(index.number);
}

Value IndexBuilder::convert(Value value, Type type) const {
  if (value.getType() == type)
    return value;
  return builder.createOrFold<arith::IndexCastUIOp>(loc, type, value);
}

Value IndexBuilder::add(Value a, IndexLike b) const {
  return builder.createOrFold<arith::AddIOp>(loc, a, materialize(b));
}

Value IndexBuilder::sub(Value a, IndexLike b) const {
  return builder.createOrFold<arith::SubIOp>(loc, a, materialize(b));
}

Value IndexBuilder::mul(Value a, IndexLike b) const {
  return builder.createOrFold<arith::MulIOp>(loc, a, materialize(b));
}

Value IndexBuilder::div(Value a, IndexLike b) const {
  return builder.createOrFold<arith::DivUIOp>(loc, a, materialize(b));
}

Value IndexBuilder::rem(Value a, IndexLike b) const {
  return builder.createOrFold<arith::RemUIOp>(loc, a, materialize(b));
}

Value IndexBuilder::ceilDiv(Value a, IndexLike b) const {
  return div(add(a, sub(materialize(b), 1)), b);
}

Value IndexBuilder::min(Value a, IndexLike b) const {
  return order == Order::Signed
             ? builder.createOrFold<arith::MinSIOp>(loc, a, materialize(b))
             : builder.createOrFold<arith::MinUIOp>(loc, a, materialize(b));
}

Value IndexBuilder::max(Value a, IndexLike b) const {
  return order == Order::Signed
             ? builder.createOrFold<arith::MaxSIOp>(loc, a, materialize(b))
             : builder.createOrFold<arith::MaxUIOp>(loc, a, materialize(b));
}

Value IndexBuilder::select(Value condition, Value a, IndexLike b) const {
  return builder.createOrFold<arith::SelectOp>(loc, condition, a,
                                               materialize(b));
}

Value IndexBuilder::isLess(Value a, IndexLike b) const {
  return builder.createOrFold<arith::CmpIOp>(
      loc, order == Order::Signed ? CmpIPredicate::slt : CmpIPredicate::ult, a,
      materialize(b));
}

Value IndexBuilder::isEqual(Value a, IndexLike b) const {
  return builder.createOrFold<arith::CmpIOp>(loc, CmpIPredicate::eq, a,
                                             materialize(b));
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
