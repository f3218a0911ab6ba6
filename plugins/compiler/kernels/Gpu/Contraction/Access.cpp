#include "Gpu/Contraction/Access.h"

#include "mlir/Dialect/Affine/Analysis/AffineStructures.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using namespace graft::gemm;

int64_t gemm::getMostLanes(Type element, int64_t vectorBytes) {
  if (vectorBytes <= 4 || !element.isIntOrFloat() ||
      element.getIntOrFloatBitWidth() != 8 * getElementBytes(element))
    return 1;
  return std::max<int64_t>(
      1, llvm::bit_floor<uint64_t>(vectorBytes / getElementBytes(element)));
}

/// Whether the offset in the type of `buffer` counts from an aligned address.
static bool hasAlignedBase(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>()) {
    if (isa<memref::ViewOp>(*view))
      return false;
    buffer = view.getViewSource();
  }
  if (Operation *op = buffer.getDefiningOp())
    return isa<memref::AllocOp, memref::GetGlobalOp>(op);
  return isa<FunctionOpInterface>(buffer.getParentBlock()->getParentOp());
}

void Access::Multiple::add(Multiple other, int64_t times) {
  if (times == 0)
    return;
  isDynamic |= other.isDynamic;
  factor = isDynamic ? std::gcd(factor, other.factor * times)
                     : factor + other.factor * times;
}

std::optional<Access> Access::get(linalg::LinalgOp root, Value buffer,
                                  AffineMap map) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  SmallVector<int64_t> steps;
  int64_t offset = 0;
  if (!type || map.getNumSymbols() != 0 ||
      failed(type.getStridesAndOffset(steps, offset)))
    return std::nullopt;
  auto toMultiple = [](int64_t number, int64_t factor) {
    return ShapedType::isDynamic(number) ? Multiple{factor, true}
                                         : Multiple{number, false};
  };

  Access access;
  access.buffer = buffer;
  access.map = map;
  access.extents = root.getStaticLoopRanges();
  access.coefficients.resize(type.getRank());
  access.strides.resize(map.getNumDims());
  access.strides.push_back(toMultiple(offset, 1));
  int64_t inner = 1;
  for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
    SmallVector<int64_t> &row = access.coefficients[dim];
    if (!map.getResult(dim).isPureAffine() ||
        failed(getFlattenedAffineExpr(map.getResult(dim), map.getNumDims(), 0,
                                      &row)) ||
        row.size() != access.strides.size())
      return std::nullopt;
    for (auto [stride, times] : llvm::zip(access.strides, row))
      stride.add(toMultiple(steps[dim], inner), times);
    if (type.getLayout().isIdentity() && !type.isDynamicDim(dim))
      inner *= type.getDimSize(dim);
  }
  return access;
}

LoopList Access::findRun(LoopList loops, Multiple &length) const {
  length = {1, false};
  size_t count = 0;
  for (unsigned loop : llvm::reverse(loops)) {
    if (length.isDynamic ||
        (extents[loop] != 1 &&
         (strides[loop].isDynamic || strides[loop].factor != length.factor)))
      break;
    ++count;
    if (ShapedType::isDynamic(extents[loop]))
      length.isDynamic = true;
    else
      length.factor *= extents[loop];
  }
  return loops.take_back(count);
}

int64_t Access::getRun(LoopList loops) const {
  Multiple length;
  std::ignore = findRun(loops, length);
  return length.isDynamic ? INT64_MAX : length.factor;
}

int64_t Access::getWidth(LoopList loops, int64_t most,
                         bool isCheckedAtRuntime) const {
  if (!hasAlignedBase(buffer))
    return 1;
  auto narrow = [&](Multiple number) {
    if (!isCheckedAtRuntime || !number.isDynamic)
      most = std::gcd(most, number.factor);
  };
  Multiple length;
  LoopList run = findRun(loops, length);
  narrow(length);
  narrow(strides.back());
  for (auto [loop, extent] : llvm::enumerate(extents))
    if (extent != 1 && !llvm::is_contained(run, loop))
      narrow(strides[loop]);
  return most;
}

SmallVector<int64_t> Access::getStaticStrides() const {
  if (!hasAlignedBase(buffer) ||
      llvm::any_of(strides, std::mem_fn(&Multiple::isDynamic)))
    return {};
  return llvm::map_to_vector(strides, std::mem_fn(&Multiple::factor));
}

Access::View Access::emitView(const IndexBuilder &index) const {
  auto type = cast<MemRefType>(buffer.getType());
  auto parts = memref::ExtractStridedMetadataOp::create(index.builder,
                                                        index.loc, buffer);
  Value offset = index.get(parts.getConstifiedMixedOffset());
  Values sums(extents.size(), index.get(0));
  sums.push_back(offset);
  Value last = offset;
  for (auto [row, size, mixed] : llvm::zip(coefficients, parts.getSizes(),
                                           parts.getConstifiedMixedStrides())) {
    Value step = index.get(mixed);
    last = index.add(last, index.mul(index.sub(size, index.get(1)), step));
    for (auto [sum, times] : llvm::zip(sums, row))
      if (times != 0)
        sum = index.add(sum, index.mul(step, index.get(times)));
  }
  OpFoldResult zero = index.builder.getIndexAttr(0),
               one = index.builder.getIndexAttr(1),
               span = index.add(last, index.get(1));
  Value flat = memref::ReinterpretCastOp::create(
      index.builder, index.loc,
      MemRefType::get({ShapedType::kDynamic}, type.getElementType(),
                      AffineMap(), type.getMemorySpace()),
      parts.getBaseBuffer(), zero, ArrayRef(span), ArrayRef(one));
  offset = sums.pop_back_val();
  return {flat, offset, sums};
}

Value Access::View::emitOffset(const IndexBuilder &index, LoopList loops,
                               ValueRange point) const {
  Value sum = index.get(0);
  for (unsigned loop : loops)
    sum = index.add(sum, index.mul(point[loop], strides[loop]));
  return sum;
}

Value Access::emitWidthCheck(const IndexBuilder &index, LoopList loops,
                             ArrayRef<OpFoldResult> sizes,
                             int64_t width) const {
  View view = emitView(index);
  Multiple length;
  LoopList run = findRun(loops, length);
  Values numbers = {view.offset};
  for (auto [loop, extent] : llvm::enumerate(extents))
    if (extent != 1 && !llvm::is_contained(run, loop))
      numbers.push_back(view.strides[loop]);
  Value bits = index.count(run, sizes);
  for (Value number : numbers)
    bits = index.builder.createOrFold<arith::OrIOp>(index.loc, bits, number);
  return index.isLess(index.rem(bits, index.get(width)), index.get(1));
}
