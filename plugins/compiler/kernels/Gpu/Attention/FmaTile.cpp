// The products of an attention as multiply-adds. Both factors of each go
// through shared memory, a slab at a time, so that any depth fits.

#include "Gpu/Attention/Tile.h"
#include "Neutral.h"
#include "graft/Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using namespace graft::attention;
using llvm::divideCeilSigned;

constexpr int64_t maxFeatures = 256;

namespace {

class FmaTile : public Tile {
public:
  /// Whether some sizes fit.
  bool chooseSizes(const Attention &form, const BlockLimits &limits) {
    int64_t numFeatures = form.value.getExtent(form.features);
    if (numFeatures < 1 || numFeatures > maxFeatures)
      return false;
    int64_t depth = form.key.getExtent(form.depth), numQueries = 1;
    for (unsigned axis : form.queries)
      numQueries *= ShapedType::isDynamic(form.key.getExtent(axis))
                        ? maxFeatures
                        : form.key.getExtent(axis);
    int64_t room = limits.sharedBytes / getElementBytes(form.type);
    groups.count = cover(numQueries, limits.threads / 16);
    groups.size = limits.threads / groups.count;
    groups.warpSize = limits.warpSize;
    tileKeys = std::max<int64_t>(64, groups.size);
    tileFeatures = llvm::alignTo(numFeatures, groups.size);
    for (int64_t rows = cover(divideCeilSigned(numQueries, groups.count), 4);
         rows != 0; rows /= 2)
      for (slabDepth = cover(ShapedType::isDynamic(depth) ? 32 : depth, 32);
           slabDepth != 0; slabDepth /= slabDepth > 8 ? 2 : slabDepth + 1) {
        tileQueries = rows * groups.count;
        slabKeys = std::clamp<int64_t>(
            llvm::bit_floor<uint64_t>(tileKeys * slabDepth / tileFeatures), 1,
            tileKeys);
        int64_t merged =
            groups.size <= groups.warpSize ? 0 : limits.threads + groups.count;
        if (getLeftSize() + getRightSize() + 2 * rows * merged <= room)
          return true;
      }
    return false;
  }

  void prepare(attention::Block &block) override {
    left = block.grid.addShared({getLeftSize()}, block.form.type);
    right = block.grid.addShared({getRightSize()}, block.form.type);
    Value group = groups.emitGroup(block, block.thread),
          rank = groups.emitRank(block, block.thread);
    for (int64_t offset = 0; offset < tileQueries; offset += groups.count)
      queries.push_back(block.add(group, offset));
    for (int64_t offset = 0; offset < tileKeys; offset += groups.size)
      keys.push_back(block.add(rank, offset));
    for (int64_t offset = 0; offset < tileFeatures; offset += groups.size)
      features.push_back(block.add(rank, offset));
  }

  Values emitScores(const attention::Block &block,
                    Value firstKey) const override {
    const Attention &form = block.form;
    int64_t stride = slabDepth + 1;
    Values sums(queries.size() * keys.size(),
                emitEmptySum(block.builder, block.loc, form.type));
    return loop(
        block, block.get(block.sizes[form.depth]), slabDepth, sums,
        [&](Value first, ValueRange sofar) {
          block.barrier();
          stage(block, left, tileQueries, slabDepth, stride,
                [&](Value query, Value step) {
                  return block.emitPadded(form.query, form.type,
                                          block.atQuery(query), form.depth,
                                          block.add(first, step), 0, {});
                });
          stage(block, right, tileKeys, slabDepth, stride,
                [&](Value key, Value step) {
                  return block.emitPadded(form.key, form.type, block.origin,
                                          form.depth, block.add(first, step),
                                          form.keys, block.add(firstKey, key));
                });
          block.barrier();
          return multiply(block, slabDepth, sofar, stride, block.get(0), keys,
                          stride, 1);
        });
  }

  Values emitValues(const attention::Block &block, Value firstKey,
                    ValueRange weights, Values sums) const override {
    const Attention &form = block.form;
    block.barrier();
    for (auto [i, weight] : llvm::enumerate(weights))
      memref::StoreOp::create(
          block.builder, block.loc, weight, left,
          block.add(block.mul(queries[i / keys.size()], tileKeys + 1),
                    keys[i % keys.size()]));
    return loop(block, block.get(tileKeys), slabKeys, sums,
                [&](Value first, ValueRange sofar) {
                  stage(block, right, slabKeys, tileFeatures, tileFeatures,
                        [&](Value key, Value feature) {
                          return block.emitPadded(
                              form.value, form.type, block.origin, form.keys,
                              block.add(block.add(firstKey, first), key),
                              form.features, feature);
                        });
                  block.barrier();
                  Values next = multiply(block, slabKeys, sofar, tileKeys + 1,
                                         first, features, 1, tileFeatures);
                  block.barrier();
                  return next;
                });
  }

private:
  /// Rows have an odd length, which spreads a column over the banks.
  int64_t getLeftSize() const { return tileQueries * (tileKeys + 1); }
  int64_t getRightSize() const {
    return std::max(tileKeys * (slabDepth + 1), slabKeys * tileFeatures);
  }

  static Values loop(const attention::Block &block, Value end, int64_t step,
                     ValueRange carried,
                     function_ref<Values(Value, ValueRange)> body) {
    return scf::ForOp::create(block.builder, block.loc, block.get(0), end,
                              block.get(step), carried,
                              [&](OpBuilder &builder, Location loc, Value index,
                                  ValueRange sofar) {
                                scf::YieldOp::create(builder, loc,
                                                     body(index, sofar));
                              })
        .getResults();
  }

  static void stage(const attention::Block &block, Value buffer, int64_t rows,
                    int64_t columns, int64_t stride,
                    function_ref<Value(Value, Value)> element) {
    block.distribute(rows * columns, [&](Value number) {
      Value row = block.div(number, columns),
            column = block.rem(number, columns);
      Value staged = element(row, column);
      memref::StoreOp::create(block.builder, block.loc, staged, buffer,
                              block.add(block.mul(row, stride), column));
    });
  }

  /// Adds `steps` outer products of the thread's queries and `columns`.
  Values multiply(const attention::Block &block, int64_t steps, ValueRange sums,
                  int64_t leftStride, Value leftStart, ValueRange columns,
                  int64_t columnStride, int64_t stepStride) const {
    return loop(
        block, block.get(steps), 1, sums, [&](Value step, ValueRange sofar) {
          ImplicitLocOpBuilder at(block.loc, block.builder);
          Values next, rights;
          for (Value column : columns)
            rights.push_back(memref::LoadOp::create(
                at, right,
                block.add(block.mul(column, columnStride),
                          block.mul(step, stepStride))));
          for (Value query : queries) {
            Value factor = memref::LoadOp::create(
                at, left,
                block.add(block.add(block.mul(query, leftStride), leftStart),
                          step));
            for (Value other : rights)
              next.push_back(
                  math::FmaOp::create(at, factor, other, sofar[next.size()]));
          }
          return next;
        });
  }

  int64_t tileFeatures = 0, slabDepth = 0, slabKeys = 0;
  /// Queries or weights, and keys or values.
  Value left, right;
};

} // namespace

std::unique_ptr<Tile> attention::createFmaTile(const Attention &form,
                                               const BlockLimits &limits) {
  auto tile = std::make_unique<FmaTile>();
  return tile->chooseSizes(form, limits) ? std::move(tile) : nullptr;
}
