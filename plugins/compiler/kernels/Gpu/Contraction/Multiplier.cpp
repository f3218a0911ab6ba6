#include "Gpu/Contraction/Block.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using namespace graft::gemm;

namespace {

/// Each step adds an outer product to each thread's part. That part is spread
/// over the tile in groups, so that neighbouring threads read neighbouring
/// groups of shared memory.
class OuterProducts : public Multiplier {
public:
  OuterProducts(const TileBuilder &tile, ArrayRef<Slab> slabs)
      : tile(tile), slabs(slabs) {
    const Plan &plan = tile.plan;
    // A warp covers 4 by 8 threads, in squares of 2 by 2. Shared memory serves
    // wide loads twice as fast if each lane's address is also a neighbour's.
    int64_t high = plan.sides[0].tile / plan.sides[0].part;
    int64_t wide = plan.sides[1].tile / plan.sides[1].part;
    int64_t strip = wide % 8 == 0 ? 8 : wide;
    int64_t pair = high % 2 == 0 ? 2 : 1;
    Value beside = tile.div(tile.thread, pair);
    Value above = tile.add(tile.mul(tile.div(beside, strip), pair),
                           tile.rem(tile.thread, pair));
    std::array<Value, 2> place = {
        tile.rem(above, high), tile.add(tile.mul(tile.div(above, high), strip),
                                        tile.rem(beside, strip))};
    int64_t most = std::min<int64_t>(
        4, getMostLanes(plan.getStagedType(), plan.vectorBytes));
    for (auto [i, side] : llvm::enumerate(plan.sides)) {
      widths[i] = std::gcd(side.part, most);
      firsts[i] = tile.mul(place[i], widths[i]);
      for (int64_t group = 0; group < side.part; group += widths[i])
        offsets[i].push_back(group * (side.tile / side.part));
    }
    for (int64_t offset : offsets[0])
      for (int64_t lane : llvm::seq(widths[0]))
        rows.push_back(tile.add(firsts[0], offset + lane));
    for (int64_t offset : offsets[1])
      columns.push_back(tile.add(firsts[1], offset));
    width = widths[1];
    steps = plan.slabDepth;
  }

  Values read(Value stage, int64_t step) const override {
    Values groups;
    for (int i : {0, 1})
      for (int64_t offset : offsets[i])
        groups.push_back(tile.load(
            tile.shared,
            slabs[i].locate(stage, {firsts[i], tile.get(0)}, {offset, step}),
            widths[i]));
    return groups;
  }

  void multiply(ValueRange operands,
                MutableArrayRef<Value> sums) const override {
    Value *sum = sums.begin();
    for (Value group : operands.drop_back(columns.size()))
      for (Value left : tile.unpack(group)) {
        if (width > 1)
          left = vector::BroadcastOp::create(tile.builder, tile.loc,
                                             sum->getType(), left);
        for (Value right : operands.take_back(columns.size())) {
          *sum = tile.accumulate(*sum, left, right);
          ++sum;
        }
      }
  }

private:
  const TileBuilder &tile;
  ArrayRef<Slab> slabs;
  /// For each side: the thread's first group, and the others' distances.
  std::array<Value, 2> firsts;
  std::array<SmallVector<int64_t>, 2> offsets;
  std::array<int64_t, 2> widths{};
};

/// Each step is 16 deep. A warp loads squares of 16 with `ldmatrix.x4`, and
/// covers its part with `mma.m16n8k16`. The PTX manual gives the layouts.
class TensorCores : public Multiplier {
public:
  TensorCores(const TileBuilder &tile, ArrayRef<Slab> slabs)
      : tile(tile), slabs(slabs) {
    const Side &left = slabs[0].side, &right = slabs[1].side;
    Value warp = tile.div(tile.thread, lanesPerWarp),
          lane = tile.rem(tile.thread, lanesPerWarp);
    int64_t wide = right.tile / right.part;
    std::array<Value, 2> firsts = {tile.mul(tile.div(warp, wide), left.part),
                                   tile.mul(tile.rem(warp, wide), right.part)};

    // A lane points to one line of one of four 8 by 8 matrices. Those come in
    // the order of the operands: rows first on the left, depth on the right.
    Value line = tile.rem(lane, 8);
    Value fast = tile.mul(tile.rem(tile.div(lane, 8), 2), 8),
          slow = tile.mul(tile.div(lane, 16), 8);
    lines = {Position<Value>{fast, slow}, Position<Value>{slow, fast}};
    for (auto [own, first, slab] : llvm::zip(lines, firsts, slabs)) {
      own.across = tile.add(first, own.across);
      Value &moved = slab.side.isAlongDepth ? own.across : own.down;
      moved = tile.add(moved, line);
    }

    Value row = tile.add(firsts[0], tile.div(lane, 4));
    Value column = tile.add(firsts[1], tile.mul(tile.rem(lane, 4), 2));
    for (int64_t offset = 0; offset < left.part; offset += 8)
      rows.push_back(tile.add(row, offset));
    for (int64_t offset = 0; offset < right.part; offset += 8)
      columns.push_back(tile.add(column, offset));
    width = 2;
    steps = tile.plan.slabDepth / 16;
  }

  /// As 32-bit words, which LLVM carries through a loop without unpacking them.
  Values read(Value stage, int64_t step) const override {
    ImplicitLocOpBuilder builder(tile.loc, tile.builder);
    Values words;
    for (auto [slab, own] : llvm::zip(slabs, lines))
      for (int64_t offset = 0; offset < slab.side.part; offset += 16) {
        Value square = nvgpu::LdMatrixOp::create(
            builder, VectorType::get({4, 2}, tile.plan.getStagedType()),
            tile.shared, slab.locate(stage, own, {offset, 16 * step}),
            /*transpose=*/!slab.side.isAlongDepth, /*numTiles=*/4);
        for (int64_t i : llvm::seq(4))
          words.push_back(LLVM::BitcastOp::create(
              builder, builder.getI32Type(),
              vector::ExtractOp::create(builder, square, i)));
      }
    return words;
  }

  void multiply(ValueRange operands,
                MutableArrayRef<Value> sums) const override {
    ImplicitLocOpBuilder builder(tile.loc, tile.builder);
    Type half = tile.plan.getStagedType();
    Values words(operands);
    if (half.isF16())
      for (Value &word : words)
        word = LLVM::BitcastOp::create(builder, VectorType::get(2, half), word);
    auto kind = half.isF16() ? NVVM::MMATypes::f16 : NVVM::MMATypes::bf16;
    Type four = LLVM::LLVMStructType::getLiteral(
        builder.getContext(), SmallVector<Type>(4, builder.getF32Type()));
    ValueRange left = ValueRange(words).take_front(2 * rows.size()),
               right = ValueRange(words).drop_front(left.size());
    for (size_t row = 0; row < rows.size(); row += 2)
      for (size_t column : llvm::seq(columns.size())) {
        Value &upper = sums[row * columns.size() + column],
              &lower = sums[(row + 1) * columns.size() + column];
        Values lanes = tile.unpack(upper);
        llvm::append_range(lanes, tile.unpack(lower));
        Value result = NVVM::MmaOp::create(
            builder, four, left.slice(2 * row, 4), right.slice(2 * column, 2),
            lanes, {16, 8, 16}, std::nullopt, std::nullopt,
            std::array{kind, kind},
            std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
        for (auto [i, value] : llvm::enumerate(lanes))
          value = LLVM::ExtractValueOp::create(builder, result, int64_t(i));
        upper = tile.pack(ValueRange(lanes).take_front(2));
        lower = tile.pack(ValueRange(lanes).take_back(2));
      }
  }

private:
  const TileBuilder &tile;
  ArrayRef<Slab> slabs;
  /// For each side, where the lane points in the warp's first square.
  std::array<Position<Value>, 2> lines;
};

} // namespace

std::unique_ptr<Multiplier> gemm::createMultiplier(const TileBuilder &tile,
                                                   ArrayRef<Slab> slabs) {
  if (tile.plan.usesTensorCores)
    return std::make_unique<TensorCores>(tile, slabs);
  return std::make_unique<OuterProducts>(tile, slabs);
}
