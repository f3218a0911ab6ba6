// The online softmax of a block, whichever way its products are computed.

#include "Gpu/Attention/Tile.h"
#include "Neutral.h"
#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using namespace graft::attention;

Values attention::Block::atQuery(Value offset) const {
  Values point = origin;
  split(min(add(firstQuery, offset), sub(numQueries, 1)), form.queries, sizes,
        point);
  return point;
}

Value attention::Block::emitPadded(const Attention::Factor &factor, Type type,
                                   Values point, unsigned firstAxis,
                                   Value first, unsigned secondAxis,
                                   Value second) const {
  Value exists = arith::ConstantIntOp::create(builder, loc, 1, 1);
  for (auto [axis, index] :
       {std::pair(firstAxis, first), {secondAxis, second}}) {
    if (!index)
      continue;
    Value end = get(sizes[axis]);
    exists =
        builder.createOrFold<arith::AndIOp>(loc, isLess(index, end), exists);
    point[axis] = min(index, sub(end, 1));
  }
  Value element = factor.emit(builder, point);
  if (auto widened = element.getDefiningOp<arith::ExtFOp>();
      widened && widened.getIn().getType() == type)
    element = widened.getIn();
  return arith::SelectOp::create(
      builder, loc, exists, convertFloat(builder, element, type),
      arith::ConstantOp::create(builder, loc, builder.getZeroAttr(type)));
}

void attention::Block::distribute(int64_t count,
                                  function_ref<void(Value)> body) const {
  // Up to 8 rounds overlap their loads. More would each keep an address in
  // registers, from one tile to the next.
  int64_t rounds = llvm::divideCeilSigned(count, threads);
  int64_t together =
      llvm::divideCeilSigned(rounds, llvm::divideCeilSigned(rounds, 8));
  bool isWhole = count % (together * threads) == 0;
  forbidUnrolling(scf::ForOp::create(
      builder, loc, get(0), get(rounds), get(together), ValueRange(),
      [&](OpBuilder &, Location, Value first, ValueRange) {
        for (int64_t round : llvm::seq(together)) {
          Value number = add(mul(add(first, round), threads), thread);
          emitWhere(*this, isWhole ? nullptr : isLess(number, count),
                    [&] { body(number); });
        }
        scf::YieldOp::create(builder, loc);
      }));
}

namespace {

class OnlineSoftmax {
public:
  OnlineSoftmax(attention::Block &block, const Tile &tile)
      : block(block), tile(tile), form(block.form), builder(block.builder),
        loc(block.loc), numKeys(block.get(block.sizes[form.keys])) {
    for (Value query : tile.queries)
      points.push_back(block.atQuery(query));
  }

  void emit() {
    size_t rows = points.size();
    Values results(rows * tile.features.size(),
                   emitEmptySum(builder, loc, form.type));
    Values state(rows, form.emitLowest(builder));
    state.append(rows, getNumber(0));
    if (form.isOnline)
      state.append(results);
    state = forTiles(state, [&](Value first, ValueRange sofar) {
      return emitStep(first, sofar);
    });
    ValueRange maxima = ValueRange(state).take_front(rows);
    Values totals =
        allReduce<arith::AddFOp>(ValueRange(state).slice(rows, rows));
    if (form.isOnline)
      results = ValueRange(state).drop_front(2 * rows);
    else
      results = forTiles(results, [&](Value first, ValueRange sums) {
        Values weights =
            mapScores(first, getNumber(0),
                      [&](size_t row, const Values &point, Value dot) {
                        return form.emitWeight(builder, point, dot, maxima[row],
                                               totals[row]);
                      });
        return tile.emitValues(block, first, weights, sums);
      });
    emitFinish(results, totals);
  }

private:
  template <typename Op>
  Value create(Value a, Value b) const {
    return Op::create(builder, loc, a, b);
  }
  Value getNumber(double number) const {
    return arith::ConstantOp::create(builder, loc,
                                     builder.getFloatAttr(form.type, number));
  }
  Value emitPower(Value logit, Value largest) const {
    return math::ExpOp::create(builder, loc,
                               create<arith::SubFOp>(logit, largest));
  }
  template <typename Op>
  Values allReduce(ValueRange values) const {
    return tile.groups.emitAllReduce(
        block, block.grid, values, [&](ValueRange left, ValueRange right) {
          Values merged;
          for (auto [a, b] : llvm::zip(left, right))
            merged.push_back(create<Op>(a, b));
          return merged;
        });
  }

  Values forTiles(ValueRange carried,
                  function_ref<Values(Value, ValueRange)> body) const {
    auto loop = scf::ForOp::create(
        builder, loc, block.get(0), numKeys, block.get(tile.tileKeys), carried,
        [&](OpBuilder &, Location, Value first, ValueRange sofar) {
          scf::YieldOp::create(builder, loc, body(first, sofar));
        });
    // Two tiles at once would not fit in the registers.
    forbidUnrolling(loop);
    return loop.getResults();
  }

  /// `compute` of each of the thread's scores, or `padding` past the last key.
  Values
  mapScores(Value first, Value padding,
            function_ref<Value(size_t, const Values &, Value)> compute) const {
    bool isRagged = !isZeroInteger(block.rem(numKeys, tile.tileKeys));
    Values scores = tile.emitScores(block, first);
    for (auto [i, score] : llvm::enumerate(scores)) {
      size_t row = i / tile.keys.size();
      Values point = points[row];
      Value key = block.add(first, tile.keys[i % tile.keys.size()]);
      point[form.keys] = isRagged ? block.min(key, block.sub(numKeys, 1)) : key;
      score = compute(row, point, score);
      if (isRagged)
        score = arith::SelectOp::create(
            builder, loc, block.isLess(key, numKeys), score, padding);
    }
    return scores;
  }

  /// `state` has the maxima, the thread's parts of the sums, and any results.
  Values emitStep(Value first, Values state) const {
    size_t rows = points.size(), columns = tile.keys.size();
    Values weights = mapScores(first, getNumber(-INFINITY),
                               [&](size_t, const Values &point, Value dot) {
                                 return form.emitLogit(builder, point, dot);
                               });
    // This ignores a NaN, which the sums will show.
    Values maxima(ValueRange(state).take_front(rows));
    for (auto [i, logit] : llvm::enumerate(weights))
      maxima[i / columns] =
          create<arith::MaxNumFOp>(maxima[i / columns], logit);
    maxima = allReduce<arith::MaxNumFOp>(maxima);

    Values results;
    for (size_t row : llvm::seq(rows)) {
      Value factor = emitPower(state[row], maxima[row]);
      Value &total = state[rows + row];
      state[row] = maxima[row];
      total = create<arith::MulFOp>(total, factor);
      for (Value &weight :
           MutableArrayRef(weights).slice(row * columns, columns)) {
        Value power = emitPower(weight, maxima[row]);
        total = create<arith::AddFOp>(total, power);
        weight = form.emitScreened(builder, power);
      }
      if (!form.isOnline)
        continue;
      factor = form.emitScreened(builder, factor);
      for (Value sum : ValueRange(state).slice(
               2 * rows + row * tile.features.size(), tile.features.size()))
        results.push_back(create<arith::MulFOp>(sum, factor));
    }
    state.truncate(2 * rows);
    if (form.isOnline)
      state.append(tile.emitValues(block, first, weights, results));
    return state;
  }

  void emitFinish(ValueRange results, ValueRange totals) const {
    Value numFeatures = block.get(block.sizes[form.features]);
    bool isWhole = getConstantIntValue(numFeatures) ==
                   std::ssize(tile.features) * tile.groups.size;
    for (size_t row : llvm::seq(points.size())) {
      Value query = block.add(block.firstQuery, tile.queries[row]);
      emitWhere(block, block.isLess(query, block.numQueries), [&] {
        Value normalizer =
            form.isOnline ? form.emitNormalizer(builder, totals[row], numKeys)
                          : getNumber(1);
        Values point = points[row];
        for (auto [i, feature] : llvm::enumerate(tile.features)) {
          point[form.features] = feature;
          Value sum = builder.createOrFold<arith::MulFOp>(
              loc, results[row * tile.features.size() + i], normalizer);
          emitWhere(block,
                    isWhole ? nullptr : block.isLess(feature, numFeatures),
                    [&] { form.emitFinish(builder, point, sum); });
        }
      });
    }
  }

  attention::Block &block;
  const Tile &tile;
  const Attention &form;
  OpBuilder &builder;
  Location loc;
  Value numKeys;
  /// Of each of the thread's queries.
  SmallVector<Values> points;
};

} // namespace

Result<gpu::LaunchOp> graft::launchAttention(const Attention &form,
                                             const BlockLimits &limits,
                                             ArrayRef<Type> mmaTypes,
                                             const Target &target) {
  std::unique_ptr<Tile> tile = createMmaTile(form, limits, mmaTypes);
  if (!tile)
    tile = createFmaTile(form, limits);
  if (!tile)
    return target.refuse("expected a static number of features from 1 to 256, "
                         "whose tiles fit in shared_bytes");
  OpBuilder builder(form.getOps().back());
  attention::Block block(builder, form);
  Value tiles = block.ceilDiv(block.numQueries, tile->tileQueries);
  block.threads = tile->groups.getThreads();
  block.grid = Grid::overBlocks(
      block, block.mul(block.count(form.batch, block.sizes), tiles),
      block.threads, limits.maxBlocks);
  block.thread = block.grid.launch.getThreadIds().x;
  block.firstQuery =
      block.mul(block.rem(block.grid.item, tiles), tile->tileQueries);
  block.origin.resize(block.sizes.size());
  block.split(block.div(block.grid.item, tiles), form.batch, block.sizes,
              block.origin);
  tile->prepare(block);
  OnlineSoftmax(block, *tile).emit();
  return block.grid.launch;
}
