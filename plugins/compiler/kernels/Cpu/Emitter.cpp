#include "Cpu/Emitter.h"

#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

std::optional<int64_t> Index::getConstant() const {
  return getConstantIntValue(value);
}

static Index apply(Value (IndexBuilder::*op)(Value, IndexLike) const, Index a,
                   IndexLike b) {
  return {a.emitter, (a.emitter->getIndexBuilder().*op)(a, b)};
}

Index cpu::operator+(Index a, IndexLike b) {
  return apply(&IndexBuilder::add, a, b);
}
Index cpu::operator-(Index a, IndexLike b) {
  return apply(&IndexBuilder::sub, a, b);
}
Index cpu::operator*(Index a, IndexLike b) {
  return apply(&IndexBuilder::mul, a, b);
}
Index cpu::operator/(Index a, IndexLike b) {
  return apply(&IndexBuilder::div, a, b);
}
Index cpu::operator%(Index a, IndexLike b) {
  return apply(&IndexBuilder::rem, a, b);
}
Index cpu::min(Index a, IndexLike b) { return apply(&IndexBuilder::min, a, b); }
Index cpu::max(Index a, IndexLike b) { return apply(&IndexBuilder::max, a, b); }
Index cpu::ceilDiv(Index a, IndexLike b) {
  return apply(&IndexBuilder::ceilDiv, a, b);
}
Value cpu::isLess(Index a, IndexLike b) {
  return apply(&IndexBuilder::isLess, a, b);
}
Value cpu::isEqual(Index a, IndexLike b) {
  return apply(&IndexBuilder::isEqual, a, b);
}
Index cpu::select(Value condition, Index a, IndexLike b) {
  return {a.emitter, a.emitter->getIndexBuilder().select(condition, a, b)};
}

Index Emitter::get(IndexLike index) {
  return {this, getIndexBuilder().materialize(index)};
}

Index Emitter::getSize(OpFoldResult size) {
  return {this, getIndexBuilder().get(size)};
}

Value Emitter::getZero(Type type) {
  return create<arith::ConstantOp>(builder.getZeroAttr(type));
}

Values Emitter::loop(IndexLike begin, IndexLike end, int64_t step,
                     ValueRange carried,
                     function_ref<Values(Index, ValueRange)> body) {
  Index first = get(begin), last = get(end);
  if (std::optional<int64_t> length = (last - first).getConstant();
      length && *length <= step)
    return *length > 0 ? body(first, carried) : Values(carried);
  auto loop = create<scf::ForOp>(
      first.value, last.value, get(step).value, carried,
      [&](OpBuilder &, Location, Value index, ValueRange arguments) {
        create<scf::YieldOp>(body(get(index), arguments));
      });
  forbidUnrolling(loop);
  return loop.getResults();
}

void Emitter::loop(IndexLike begin, IndexLike end, int64_t step,
                   function_ref<void(Index)> body) {
  loop(begin, end, step, {}, [&](Index index, ValueRange) {
    body(index);
    return Values();
  });
}

void Emitter::forEach(Index count, bool isParallel,
                      function_ref<void(Index)> body) {
  if (!isParallel || count.getConstant() == 1)
    return loop(0, count, 1, body);
  create<scf::ParallelOp>(
      get(0).value, count.value, get(1).value,
      [&](OpBuilder &, Location, ValueRange index) { body(get(index[0])); });
}

Values Emitter::choose(Value condition, function_ref<Values()> then,
                       function_ref<Values()> otherwise) {
  if (std::optional<int64_t> known = getConstantIntValue(condition))
    return *known != 0 ? then() : otherwise();
  return create<scf::IfOp>(
             condition,
             [&](OpBuilder &, Location) { create<scf::YieldOp>(then()); },
             [&](OpBuilder &, Location) { create<scf::YieldOp>(otherwise()); })
      .getResults();
}

void Emitter::branch(Value condition, function_ref<void()> then,
                     function_ref<void()> otherwise) {
  auto yieldNothing = [](function_ref<void()> side) {
    return [side] {
      side();
      return Values();
    };
  };
  choose(condition, yieldNothing(then), yieldNothing(otherwise));
}

int64_t cpu::balance(int64_t total, int64_t most) {
  return llvm::divideCeilSigned(total, llvm::divideCeilSigned(total, most));
}

int64_t cpu::balance(Index total, int64_t most) {
  std::optional<int64_t> known = total.getConstant();
  return known ? balance(*known, most) : most;
}

Value Emitter::allocate(Type element, Index count) {
  std::optional<int64_t> known = count.getConstant();
  return create<memref::AllocaOp>(
      MemRefType::get(known.value_or(ShapedType::kDynamic), element),
      known ? ValueRange() : ValueRange(count.value),
      builder.getI64IntegerAttr(64));
}

const Emitter::View &Emitter::getView(Value buffer) {
  View &view = views[buffer];
  if (view.flat)
    return view;
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointAfterValue(buffer);
  auto parts = create<memref::ExtractStridedMetadataOp>(buffer);
  view.offset = parts.getConstifiedMixedOffset();
  view.strides = parts.getConstifiedMixedStrides();
  Index length = getSize(view.offset) + 1;
  for (auto [size, stride] :
       llvm::zip(parts.getConstifiedMixedSizes(), view.strides))
    length = length + max((getSize(size) - 1) * getSize(stride), 0);
  auto type = cast<MemRefType>(buffer.getType());
  OpFoldResult zero = builder.getIndexAttr(0), one = builder.getIndexAttr(1);
  view.flat = create<memref::ReinterpretCastOp>(
      MemRefType::get(length.getConstant().value_or(ShapedType::kDynamic),
                      type.getElementType(), AffineMap(),
                      type.getMemorySpace()),
      parts.getBaseBuffer(), zero, getAsOpFoldResult(length.value), one);
  return view;
}

ArrayRef<OpFoldResult> Emitter::getStrides(Value buffer) {
  return getView(buffer).strides;
}

Address Emitter::getAddress(Value buffer, ValueRange indices) {
  const View &view = getView(buffer);
  Index position = getSize(view.offset);
  for (auto [index, stride] : llvm::zip(indices, view.strides))
    position = position + get(index) * getSize(stride);
  return {view.flat, position};
}

Value Emitter::load(VectorType type, Address address) {
  return create<vector::LoadOp>(type, address.flat, address.position.value);
}

void Emitter::store(Value vector, Address address) {
  create<vector::StoreOp>(vector, address.flat, address.position.value);
}

void Emitter::prefetch(Address address, bool isNear) {
  create<memref::PrefetchOp>(address.flat, address.position.value,
                             /*isWrite=*/false, isNear ? 3 : 2,
                             /*isDataCache=*/true);
}
