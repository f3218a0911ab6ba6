// The products of an attention on tensor cores. A warp has 16 queries, in
// registers. Two neighbouring results of `mma.m16n8k16` have the layout of its
// left operand, so the weights go from one product to the next where they are.
// The PTX manual gives the layouts.

#include "Gpu/Attention/Tile.h"
#include "Gpu/Unroller.h"
#include "Neutral.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::attention;

constexpr int64_t lanesPerWarp = 32, maxLength = 128;
/// The halves in 16 bytes. Rows in shared memory are that much longer than a
/// multiple of twice that, so those of one `ldmatrix` lie in different banks.
constexpr int64_t chunk = 8;

/// The factor before it is widened.
static Value getNarrow(const Attention::Factor &factor) {
  auto widened = factor.value.getDefiningOp<arith::ExtFOp>();
  return widened ? widened.getIn() : factor.value;
}

/// The operand that `factor` is, if `axis` runs along its last dimension in
/// whole and aligned chunks.
static OpOperand *findChunked(const Attention::Factor &factor, unsigned axis) {
  linalg::LinalgOp op = factor.op;
  auto argument = dyn_cast<BlockArgument>(getNarrow(factor));
  if (!argument || argument.getOwner() != op.getBlock())
    return nullptr;
  OpOperand *operand = op.getMatchingOpOperand(argument);
  auto type = dyn_cast<MemRefType>(operand->get().getType());
  AffineMap map = op.getMatchingIndexingMap(operand);
  unsigned loop = factor.getLoop(axis);
  return type && type.getRank() != 0 && type.getLayout().isIdentity() &&
                 getLaneBytes(operand->get()) != 0 &&
                 map.getResults().back() ==
                     getAffineDimExpr(loop, op.getContext()) &&
                 !map.dropResult(type.getRank() - 1).isFunctionOfDim(loop) &&
                 factor.getExtent(axis) % chunk == 0 &&
                 type.getShape().back() == factor.getExtent(axis)
             ? operand
             : nullptr;
}

namespace {

class MmaTile : public Tile {
public:
  MmaTile(const Attention &form, const BlockLimits &limits, Type half)
      : half(half),
        tileDepth(llvm::alignTo(form.key.getExtent(form.depth), 16)),
        tileFeatures(llvm::alignTo(form.value.getExtent(form.features), 16)) {
    groups.size = 4;
    groups.count = limits.threads / groups.size;
    groups.warpSize = lanesPerWarp;
    tileQueries = 2 * groups.count;
    // A mask's elements take as many registers as the scores.
    tileKeys =
        form.readsMask() && std::max(tileDepth, tileFeatures) > 64 ? 32 : 64;
    if (int64_t numKeys = form.key.getExtent(form.keys);
        ShapedType::isStatic(numKeys))
      tileKeys = std::clamp<int64_t>(llvm::PowerOf2Ceil(numKeys), 16, tileKeys);
    while (tileKeys >= 16 &&
           2 * tileKeys * (tileDepth + tileFeatures + 2 * chunk) >
               limits.sharedBytes)
      tileKeys /= 2;
  }

  void prepare(attention::Block &block) override {
    const Attention &form = block.form;
    sharedKeys = block.grid.addShared({tileKeys * (tileDepth + chunk)}, half);
    sharedValues =
        block.grid.addShared({tileKeys * (tileFeatures + chunk)}, half);
    lane = block.rem(block.thread, lanesPerWarp);
    Value row = block.add(block.mul(block.div(block.thread, lanesPerWarp), 16),
                          block.div(lane, 4));
    Value column = block.mul(block.rem(lane, 4), 2);
    queries = {row, block.add(row, 8)};
    auto getColumns = [&](int64_t count) {
      Values columns;
      for (int64_t offset = 0; offset < count; offset += 8)
        columns.append(
            {block.add(column, offset), block.add(column, offset + 1)});
      return columns;
    };
    keys = getColumns(tileKeys);
    features = getColumns(tileFeatures);
    Values elements;
    for (Value query : queries) {
      Values point = block.atQuery(query);
      for (Value step : getColumns(tileDepth))
        elements.push_back(
            block.emitPadded(form.query, half, point, form.depth, step, 0, {}));
    }
    queryWords = packLeft(block, elements);
  }

  Values emitScores(const attention::Block &block,
                    Value firstKey) const override {
    const Attention &form = block.form;
    block.barrier();
    stage(block, form.key, form.depth, tileDepth, firstKey, sharedKeys);
    stage(block, form.value, form.features, tileFeatures, firstKey,
          sharedValues);
    block.barrier();
    return multiply(block, queryWords, sharedKeys, /*isAlongDepth=*/true,
                    Values(2 * keys.size(),
                           emitEmptySum(block.builder, block.loc, form.type)));
  }

  Values emitValues(const attention::Block &block, Value, ValueRange weights,
                    Values sums) const override {
    Values halves = llvm::map_to_vector(weights, [&](Value weight) {
      return convertFloat(block.builder, weight, half);
    });
    return multiply(block, packLeft(block, halves), sharedValues,
                    /*isAlongDepth=*/false, sums);
  }

private:
  /// What `nvvm.mma.sync` takes for two halves.
  Value toWord(ImplicitLocOpBuilder &at, Value pair) const {
    return half.isF16() ? pair
                        : LLVM::BitcastOp::create(at, at.getI32Type(), pair);
  }

  /// From the thread's elements of its two rows, to four words for each step.
  Values packLeft(const attention::Block &block, ValueRange elements) const {
    ImplicitLocOpBuilder at(block.loc, block.builder);
    size_t length = elements.size() / 2;
    Values words;
    for (size_t pair = 0; pair < length; pair += 2)
      for (size_t row : {size_t(0), length})
        words.push_back(toWord(
            at, vector::FromElementsOp::create(at, VectorType::get(2, half),
                                               elements.slice(row + pair, 2))));
    return words;
  }

  /// Copies a row of `length` along `axis` for each key of the tile.
  void stage(const attention::Block &block, const Attention::Factor &factor,
             unsigned axis, int64_t length, Value firstKey,
             Value shared) const {
    const Attention &form = block.form;
    OpOperand *chunked = findChunked(factor, axis);
    int64_t width = chunked ? chunk : 1;
    block.distribute(tileKeys * length / width, [&](Value number) {
      Value row = block.div(number, length / width);
      Value column = block.mul(block.rem(number, length / width), width);
      Value key = block.add(firstKey, row);
      Value place = block.add(block.mul(row, length + chunk), column);
      OpBuilder &builder = block.builder;
      if (!chunked) {
        Value element = block.emitPadded(factor, half, block.origin, form.keys,
                                         key, axis, column);
        memref::StoreOp::create(builder, block.loc, element, shared, place);
        return;
      }
      Value numKeys = block.get(block.sizes[form.keys]);
      Values point = block.origin;
      point[form.keys] = block.min(key, block.sub(numKeys, 1));
      point[axis] = block.min(column, factor.getExtent(axis) - chunk);
      auto type = VectorType::get(chunk, half);
      llvm::MaybeAlign alignment(2 * chunk);
      Value loaded = vector::LoadOp::create(
          builder, block.loc, type, chunked->get(),
          emitIndices(builder, block.loc,
                      linalg::LinalgOp(factor.op)
                          .getMatchingIndexingMap(chunked)
                          .compose(factor.loops),
                      point),
          /*nontemporal=*/false, alignment);
      Value exists =
          arith::AndIOp::create(builder, block.loc, block.isLess(key, numKeys),
                                block.isLess(column, factor.getExtent(axis)));
      loaded = arith::SelectOp::create(
          builder, block.loc, exists, loaded,
          arith::ConstantOp::create(builder, block.loc,
                                    builder.getZeroAttr(type)));
      vector::StoreOp::create(builder, block.loc, loaded, shared, place,
                              /*nontemporal=*/false, alignment);
    });
  }

  /// Adds the product of `left` and what is `shared` to `sums`. The rows of
  /// that are the product's columns if it `isAlongDepth`, and else its steps.
  Values multiply(const attention::Block &block, ValueRange left, Value shared,
                  bool isAlongDepth, Values sums) const {
    int64_t stride = (isAlongDepth ? tileDepth : tileFeatures) + chunk;
    auto length = static_cast<int64_t>(sums.size() / 2);
    // A lane points to one line of one of four 8 by 8 matrices, of which the
    // first two have the same columns.
    Value down = block.mul(block.rem(block.div(lane, 8), 2), 8),
          across = block.mul(block.div(lane, 16), 8);
    Value own = block.add(
        block.mul(block.add(isAlongDepth ? across : down, block.rem(lane, 8)),
                  stride),
        isAlongDepth ? down : across);
    auto kind = half.isF16() ? NVVM::MMATypes::f16 : NVVM::MMATypes::bf16;
    Type four = LLVM::LLVMStructType::getLiteral(
        half.getContext(), SmallVector<Type>(4, block.builder.getF32Type()));
    for (int64_t step : llvm::seq<int64_t>(left.size() / 4))
      for (int64_t square : llvm::seq(length / 4)) {
        Value place =
            block.add(own, 16 * (isAlongDepth ? square * stride + step
                                              : step * stride + square));
        ImplicitLocOpBuilder at(block.loc, block.builder);
        Value loaded = nvgpu::LdMatrixOp::create(
            at, VectorType::get({4, 2}, half), shared, place,
            /*transpose=*/!isAlongDepth, /*numTiles=*/4);
        for (int64_t side : {0, 1}) {
          Values right;
          for (int64_t i : {2 * side, 2 * side + 1})
            right.push_back(
                toWord(at, vector::ExtractOp::create(at, loaded, i)));
          int64_t first = 4 * square + 2 * side;
          std::array places = {first, first + 1, length + first,
                               length + first + 1};
          Value result = NVVM::MmaOp::create(
              at, four, left.slice(4 * step, 4), right,
              llvm::map_to_vector(places, [&](int64_t i) { return sums[i]; }),
              {16, 8, 16}, std::nullopt, std::nullopt, std::array{kind, kind},
              std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
          for (auto [i, position] : llvm::enumerate(places))
            sums[position] =
                LLVM::ExtractValueOp::create(at, result, int64_t(i));
        }
      }
    return sums;
  }

  Type half;
  int64_t tileDepth, tileFeatures;
  Value sharedKeys, sharedValues, lane;
  Values queryWords;
};

} // namespace

std::unique_ptr<Tile> attention::createMmaTile(const Attention &form,
                                               const BlockLimits &limits,
                                               ArrayRef<Type> mmaTypes) {
  Type half = form.weightType;
  auto fits = [](int64_t length) { return length >= 1 && length <= maxLength; };
  if (!llvm::is_contained(mmaTypes, half) || !form.type.isF32() ||
      limits.warpSize != lanesPerWarp ||
      !fits(form.key.getExtent(form.depth)) ||
      !fits(form.value.getExtent(form.features)) ||
      llvm::any_of(
          std::array{form.query, form.key, form.value},
          [&](auto &factor) { return getNarrow(factor).getType() != half; }))
    return nullptr;
  auto tile = std::make_unique<MmaTile>(form, limits, half);
  return tile->tileKeys >= 16 ? std::move(tile) : nullptr;
}
