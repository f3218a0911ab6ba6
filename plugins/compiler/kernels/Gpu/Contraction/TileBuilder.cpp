#include "Gpu/Contraction/Block.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::gemm;

Values TileBuilder::place(Values point, LoopList loops, Value linear) const {
  int64_t extent = getStaticExtent(kernel.root, loops);
  if (loops.size() < 2 || extent <= 0 || extent > INT32_MAX) {
    split(linear, loops, sizes, point);
    return point;
  }
  // A GPU divides much faster in 32 bits.
  Type narrow = builder.getI32Type(), wide = builder.getIndexType();
  linear = convert(linear, narrow);
  for (unsigned loop : llvm::reverse(loops.drop_front())) {
    Value size = convert(get(sizes[loop]), narrow);
    point[loop] =
        convert(builder.createOrFold<arith::RemUIOp>(loc, linear, size), wide);
    linear = builder.createOrFold<arith::DivUIOp>(loc, linear, size);
  }
  point[loops.front()] = convert(linear, wide);
  return point;
}

Value TileBuilder::clamp(int side, Value offset, int64_t width) const {
  Value position = add(starts[side], offset);
  if (!plan.sides[side].hasEdge())
    return position;
  return min(position, sub(count(plan.sides[side].loops, sizes), get(width)));
}

Values TileBuilder::emitIf(Value condition, function_ref<Values()> emit) const {
  if (!condition || matchPattern(condition, m_One()))
    return emit();
  OpBuilder::InsertionGuard guard(builder);
  OpBuilder::InsertPoint outside = builder.saveInsertionPoint();
  // The op's types are known only once its body is.
  auto draft = scf::IfOp::create(builder, loc, TypeRange(), condition,
                                 /*addThenBlock=*/true, /*addElseBlock=*/false);
  builder.setInsertionPointToStart(draft.thenBlock());
  Values values = emit();
  scf::YieldOp::create(builder, loc, values);
  if (values.empty())
    return {};
  builder.restoreInsertionPoint(outside);
  auto branch =
      scf::IfOp::create(builder, loc, TypeRange(ValueRange(values)), condition,
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  branch.getThenRegion().takeBody(draft.getThenRegion());
  draft.erase();
  builder.createBlock(&branch.getElseRegion());
  for (Value &value : values)
    value = getZero(value.getType());
  scf::YieldOp::create(builder, loc, values);
  return Values(branch.getResults());
}

Value TileBuilder::pack(ValueRange lanes) const {
  if (lanes.size() == 1)
    return lanes[0];
  return builder.createOrFold<vector::FromElementsOp>(
      loc, VectorType::get(lanes.size(), lanes[0].getType()), lanes);
}

Values TileBuilder::unpack(Value group) const {
  auto type = dyn_cast<VectorType>(group.getType());
  if (!type)
    return {group};
  return llvm::map_to_vector(llvm::seq(type.getNumElements()), [&](int64_t i) {
    return builder.createOrFold<vector::ExtractOp>(loc, group, i);
  });
}

Value TileBuilder::accumulate(Value sum, Value left, Value right) const {
  if (isa<IntegerType>(getElementTypeOrSelf(sum)))
    return arith::AddIOp::create(
        builder, loc, sum,
        right ? arith::MulIOp::create(builder, loc, left, right) : left);
  auto fused = arith::FastMathFlags::contract;
  return arith::AddFOp::create(
      builder, loc, sum,
      right ? arith::MulFOp::create(builder, loc, left, right, fused) : left,
      fused);
}

Value TileBuilder::getZero(Type type) const {
  return arith::ConstantOp::create(builder, loc, builder.getZeroAttr(type));
}

Value TileBuilder::load(Value buffer, ValueRange indices, int64_t width) const {
  if (width == 1)
    return memref::LoadOp::create(builder, loc, buffer, indices);
  Type element = getElementTypeOrSelf(buffer);
  auto op = vector::LoadOp::create(
      builder, loc, VectorType::get(width, element), buffer, indices);
  op.setAlignment(width * getElementBytes(element));
  return op;
}

void TileBuilder::store(Value group, Value buffer, ValueRange indices) const {
  auto type = dyn_cast<VectorType>(group.getType());
  if (!type) {
    memref::StoreOp::create(builder, loc, group, buffer, indices);
    return;
  }
  vector::StoreOp::create(builder, loc, group, buffer, indices)
      .setAlignment(type.getNumElements() *
                    getElementBytes(type.getElementType()));
}
