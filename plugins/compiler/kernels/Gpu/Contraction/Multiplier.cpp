#include "Gpu/Contraction/Block.h"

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

} // namespace

std::unique_ptr<Multiplier> gemm::createMultiplier(const TileBuilder &tile,
                                                   ArrayRef<Slab> slabs) {
  if (tile.plan.usesTensorCores)
    return createTensorCores(tile, slabs);
  return std::make_unique<OuterProducts>(tile, slabs);
}
