// Ways to cover indices with vectors. Widen.cpp fills them.

#include "Cpu/Lanes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

Value cpu::emitMask(Emitter &e, const Lanes &lanes) {
  Type narrow = e.builder.getI32Type();
  auto type = VectorType::get(lanes.width, narrow);
  Value count = e.create<arith::IndexCastOp>(
      narrow, lanes.count ? lanes.count : e.get(lanes.width).value);
  Value steps = e.create<arith::ConstantOp>(e.builder.getI32VectorAttr(
      llvm::to_vector(llvm::seq<int32_t>(lanes.width))));
  return e.create<arith::CmpIOp>(arith::CmpIPredicate::slt, steps,
                                 e.create<vector::BroadcastOp>(type, count));
}

Values cpu::forVectors(Emitter &e, Index begin, Index end,
                       ArrayRef<int64_t> widths, ValueRange carried,
                       function_ref<Values(const Lanes &, ValueRange)> body) {
  Values values(carried);
  Index rest = end - begin;
  for (int64_t width : widths) {
    Index length = rest / width * width, next = begin + length;
    if (length.getConstant() != 0)
      values = e.loop(begin, next, width, values, [&](Index at, ValueRange in) {
        return body({at, width}, in);
      });
    begin = next;
    rest = rest % width;
  }
  return e.choose(
      isEqual(rest, 0), [&] { return values; },
      [&] { return body({begin, widths.back(), rest}, values); });
}

void cpu::forVectors(Emitter &e, Index begin, Index end,
                     ArrayRef<int64_t> widths,
                     function_ref<void(const Lanes &)> body) {
  forVectors(e, begin, end, widths, {}, [&](const Lanes &lanes, ValueRange) {
    body(lanes);
    return Values();
  });
}

void cpu::withVector(Emitter &e, Index first, Index total, int64_t width,
                     int64_t step, function_ref<void(const Lanes &)> body) {
  std::optional<int64_t> known = total.getConstant();
  if (known && step == width && *known % width == 0)
    return body({first, width});
  Index count = total - first;
  if (known && *known < width)
    return body({first, width, count});
  e.branch(
      isLess(count, width), [&] { body({first, width, count}); },
      [&] { body({first, width}); });
}

void cpu::transpose(Emitter &e, Values &vectors) {
  auto width = static_cast<int64_t>(vectors.size());
  // Each round swaps the blocks beside the diagonal of each square of 2 * side.
  for (int64_t side = width / 2; side != 0; side /= 2) {
    SmallVector<int64_t> upper, lower;
    for (int64_t lane : llvm::seq(width)) {
      upper.push_back((lane & side) != 0 ? width + lane - side : lane);
      lower.push_back(upper.back() + side);
    }
    for (int64_t row : llvm::seq(width)) {
      if ((row & side) != 0)
        continue;
      Value a = vectors[row], b = vectors[row + side];
      vectors[row] = e.create<vector::ShuffleOp>(a, b, upper);
      vectors[row + side] = e.create<vector::ShuffleOp>(a, b, lower);
    }
  }
}
