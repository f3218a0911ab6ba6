// An attention as the CPU computes it.
//
//   for each batch, and each block of queries        threads share these
//     pack the queries
//     for each block of keys
//       pack the keys and the values, to stay in L2
//       for each panel of queries
//         multiply it with the keys, into scores that stay in L1
//         update its maxima and sums, and turn the scores into weights
//         multiply those with the values, into its results
//     normalize the results, and store them
//
// The lanes go along the keys and the features, as they do in a mask and in the
// result. The last panel is filled up with copies of the last query.

#include "Cpu/Groups.h"
#include "Cpu/Lanes.h"
#include "Cpu/VectorReduction.h"
#include "Neutral.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using llvm::divideCeilSigned;

namespace {

class AttentionKernel {
public:
  AttentionKernel(Emitter &e, const Attention &form, const Machine &machine,
                  const AttentionSizes &wanted);

  void emit();

private:
  /// A thread's buffers, and the block of queries and of keys that it is at.
  struct Block {
    Address queries, keys, values, scores, results, totals, maxima, factors;
    Values point;
    Index firstQuery, numQueries, firstKey, numKeys;
  };

  Values place(const Block &block, Index query) const {
    Values point = block.point;
    IndexBuilder(e.builder, e.loc)
        .split(block.firstQuery + min(query, block.numQueries - 1),
               form.queries, sizes, point);
    return point;
  }
  static Values with(Values point, unsigned axis, Index index) {
    point[axis] = index;
    return point;
  }
  Value splat(Value scalar, int64_t lanes) const {
    return e.create<vector::BroadcastOp>(VectorType::get(lanes, form.type),
                                         scalar);
  }
  Value loadScalar(Address address) const {
    return e.create<memref::LoadOp>(address.flat, address.position.value);
  }
  void storeScalar(Value scalar, Address address) const {
    e.create<memref::StoreOp>(scalar, address.flat, address.position.value);
  }
  Value add(Value a, Value b) const {
    return e.create<arith::AddFOp>(a, b, arith::FastMathFlags::contract);
  }
  Value multiply(Value a, Value b) const {
    return e.create<arith::MulFOp>(a, b, arith::FastMathFlags::contract);
  }
  /// Ignores a NaN in `a`, which the sums will show.
  Value larger(Value a, Value b) const {
    return e.create<arith::SelectOp>(
        e.create<arith::CmpFOp>(arith::CmpFPredicate::OGT, a, b), a, b);
  }
  Value fold(Value vector, function_ref<Value(Value, Value)> combine) const {
    return e.create<vector::ExtractOp>(foldLanes(e, vector, 1, combine), 0);
  }
  /// Has `otherwise` in the lanes that do not exist.
  Value pad(const Lanes &lanes, Value vector, Value otherwise) const {
    return lanes.count ? e.create<arith::SelectOp>(emitMask(e, lanes), vector,
                                                   otherwise)
                       : vector;
  }

  Value emitFactor(const Attention::Factor &factor, const Values &point,
                   unsigned axis, const Lanes &lanes) const;
  void packRun(const Attention::Factor &factor, const Values &point,
               unsigned axis, Index first, Index count,
               function_ref<Address(Index offset)> locate) const;
  void packKeys(const Block &block) const;
  void emitTiles(Address left, Index leftStride, Address right,
                 Index panelStride, Index steps, Index tiles, int64_t vectors,
                 Address sums, Index sumStride,
                 std::optional<Address> factors) const;
  void emitSoftmax(const Block &block, Index panel) const;
  void emitWeights(const Block &block, Index panel) const;
  void emitKeys(Block block, bool findsSums, bool multiplies) const;
  void emitBlock(const Block &block) const;

  Emitter &e;
  const Attention &form;
  SmallVector<OpFoldResult> sizes;
  Index batch, queries, keys, depth, features;
  VectorType vector;
  int64_t width, threads;
  /// The register tiles have the same rows. A panel's maxima fill `statLanes`.
  int64_t tileRows, keyVectors, featureVectors, statLanes;
  int64_t blockQueries, blockKeys, scoreStride;
  Index featureTiles, queryStride, keyPanel, resultStride;
};

} // namespace

AttentionKernel::AttentionKernel(Emitter &e, const Attention &form,
                                 const Machine &machine,
                                 const AttentionSizes &wanted)
    : e(e), form(form), sizes(form.emitSizes(e.builder)),
      batch(e.get(e.getIndexBuilder().count(form.batch, sizes))),
      queries(e.get(e.getIndexBuilder().count(form.queries, sizes))),
      keys(e.getSize(sizes[form.keys])), depth(e.getSize(sizes[form.depth])),
      features(e.getSize(sizes[form.features])) {
  int64_t bytes = getElementBytes(form.type);
  width = machine.vectorBytes / bytes;
  vector = VectorType::get(width, form.type);
  threads = machine.getThreadsFor(
      (batch * max(queries, 4) * keys * (depth + features) / (4 * width))
          .getConstant());

  // Beside the sums, registers hold a row of the right panel, an element of the
  // left one, and perhaps a product.
  auto countRows = [&](int64_t vectors) {
    return std::clamp<int64_t>((machine.vectorRegisters - 2) / vectors - 1, 1,
                               12);
  };
  int64_t vectors = machine.vectorRegisters >= 32 ? 4 : 2;
  keyVectors = balance(ceilDiv(keys, width), vectors);
  featureVectors = balance(ceilDiv(features, width), vectors);
  tileRows = balance(queries, countRows(std::max(keyVectors, featureVectors)));
  statLanes = static_cast<int64_t>(llvm::PowerOf2Ceil(tileRows));

  // A block of keys has an eighth of L2, and one of queries half.
  int64_t rowBytes = (depth + features).getConstant().value_or(256) * bytes;
  auto choose = [](Index total, int64_t unit, int64_t asked, int64_t most) {
    return unit * (asked != 0 ? divideCeilSigned(asked, unit)
                              : balance(ceilDiv(total, unit),
                                        std::max<int64_t>(most / unit, 1)));
  };
  blockKeys = choose(keys, keyVectors * width, wanted.blockKeys,
                     std::min<int64_t>(machine.l2Bytes / 8 / rowBytes, 256));
  blockQueries = choose(queries, tileRows, wanted.blockQueries,
                        std::min<int64_t>(machine.l2Bytes / 2 / rowBytes, 528));
  // Odd numbers of vectors spread the rows over the sets of a cache.
  scoreStride = (blockKeys / width | 1) * width;
  featureTiles = ceilDiv(features, featureVectors * width);
  resultStride = featureTiles * (featureVectors * width);
  queryStride = ceilDiv(depth, width) * width;
  keyPanel = queryStride * (keyVectors * width);
}

Value AttentionKernel::emitFactor(const Attention::Factor &factor,
                                  const Values &point, unsigned axis,
                                  const Lanes &lanes) const {
  return widen(e, lanes, {},
               [&](Index at, ValueRange) {
                 return Values{convertFloat(
                     e.builder, factor.emit(e.builder, with(point, axis, at)),
                     form.type)};
               })
      .front();
}

/// Stores `count` elements along `axis` from `first`, in whole vectors.
void AttentionKernel::packRun(const Attention::Factor &factor,
                              const Values &point, unsigned axis, Index first,
                              Index count,
                              function_ref<Address(Index)> locate) const {
  forVectors(e, e.get(0), count, width, [&](Lanes lanes) {
    Address address = locate(lanes.first);
    lanes.first = first + lanes.first;
    e.store(emitFactor(factor, point, axis, lanes), address);
  });
}

void AttentionKernel::packKeys(const Block &block) const {
  int64_t breadth = keyVectors * width;
  auto locate = [&](Index key, Index step) {
    return block.keys +
           (key / breadth * keyPanel + step * breadth + key % breadth);
  };
  if (isContiguous(getAccessesOf(form.key.op, form.key.value),
                   form.key.getLoop(form.keys)))
    return e.loop(0, depth, 1, [&](Index step) {
      packRun(form.key, with(block.point, form.depth, step), form.keys,
              block.firstKey, block.numKeys,
              [&](Index key) { return locate(key, step); });
    });
  e.loop(0, block.numKeys, width, [&](Index key) {
    forVectors(e, e.get(0), depth, width, [&](const Lanes &lanes) {
      Values square;
      for (int64_t lane : llvm::seq(width))
        square.push_back(
            emitFactor(form.key,
                       with(block.point, form.keys,
                            min(block.firstKey + key + lane, keys - 1)),
                       form.depth, lanes));
      transpose(e, square);
      for (int64_t step : llvm::seq(width))
        e.store(square[step], locate(key, lanes.first) + step * breadth);
    });
  });
}

/// Multiplies a panel of rows with `tiles` packed panels of `vectors` columns.
/// With `factors`, one for each row, it scales `sums` and adds to them.
void AttentionKernel::emitTiles(Address left, Index leftStride, Address right,
                                Index panelStride, Index steps, Index tiles,
                                int64_t vectors, Address sums, Index sumStride,
                                std::optional<Address> factors) const {
  e.loop(0, tiles, 1, [&](Index tile) {
    auto locate = [&](int64_t i) {
      return sums + (sumStride * (i / vectors) +
                     (tile * vectors + i % vectors) * width);
    };
    Values all(tileRows * vectors, emitEmptySum(e.builder, e.loc, vector));
    if (factors)
      for (auto [i, sum] : llvm::enumerate(all))
        sum = multiply(e.load(vector, locate(i)),
                       splat(loadScalar(*factors + i / vectors), width));
    all = e.loop(0, steps, 1, all, [&](Index step, ValueRange sofar) {
      Values next(sofar), rights;
      for (int64_t j : llvm::seq(vectors))
        rights.push_back(e.load(
            vector,
            right + (tile * panelStride + (step * vectors + j) * width)));
      for (int64_t i : llvm::seq(tileRows)) {
        Value factor = splat(loadScalar(left + (leftStride * i + step)), width);
        for (int64_t j : llvm::seq(vectors))
          next[i * vectors + j] =
              add(next[i * vectors + j], multiply(factor, rights[j]));
      }
      return next;
    });
    for (auto [i, sum] : llvm::enumerate(all))
      e.store(sum, locate(i));
  });
}

/// Each step goes over all rows of the panel, so that they hide the latency of
/// each other's maxima.
void AttentionKernel::emitSoftmax(const Block &block, Index panel) const {
  auto stats = VectorType::get(statLanes, form.type);
  Address maxima = block.maxima + panel * statLanes;
  Value before = e.load(stats, maxima);
  auto forScores =
      [&](Index row, Value start,
          function_ref<Value(const Lanes &, Address, Value)> body) {
        return forVectors(
                   e, e.get(0), block.numKeys, width, start,
                   [&](const Lanes &lanes, ValueRange sofar) {
                     return Values{
                         body(lanes,
                              block.scores + (row * scoreStride + lanes.first),
                              sofar[0])};
                   })
            .front();
      };
  e.loop(0, tileRows, 1, [&](Index row) {
    Values point = place(block, panel * tileRows + row);
    Value largest = forScores(
        row, splat(loadScalar(maxima + row), width),
        [&](Lanes lanes, Address at, Value sofar) {
          lanes.first = block.firstKey + lanes.first;
          Value logits =
              widen(e, lanes, e.load(vector, at),
                    [&](Index key, ValueRange dot) {
                      return Values{form.emitLogit(
                          e.builder, with(point, form.keys, key), dot[0])};
                    })
                  .front();
          e.store(logits, at);
          return larger(pad(lanes, logits, sofar), sofar);
        });
    storeScalar(fold(largest, [&](Value a, Value b) { return larger(a, b); }),
                maxima + row);
  });
  Value factors =
      emitDecay(e, e.create<arith::SubFOp>(before, e.load(stats, maxima)));
  e.store(form.emitScreened(e.builder, factors), block.factors);
  e.store(factors, block.factors + statLanes);
  e.loop(0, tileRows, 1, [&](Index row) {
    Value largest = splat(loadScalar(maxima + row), width);
    Address total = block.totals + (panel * tileRows + row) * width;
    Value scaled =
        multiply(e.load(vector, total),
                 splat(loadScalar(block.factors + (row + statLanes)), width));
    e.store(forScores(
                row, scaled,
                [&](const Lanes &lanes, Address at, Value sofar) {
                  Value powers = emitDecay(
                      e, e.create<arith::SubFOp>(e.load(vector, at), largest));
                  e.store(form.emitScreened(e.builder, powers), at);
                  return add(sofar, pad(lanes, powers, e.getZero(vector)));
                }),
            total);
  });
}

void AttentionKernel::emitWeights(const Block &block, Index panel) const {
  e.store(e.create<arith::ConstantOp>(
              e.builder.getOneAttr(VectorType::get(statLanes, form.type))),
          block.factors);
  e.loop(0, tileRows, 1, [&](Index row) {
    Index query = panel * tileRows + row;
    Values point = place(block, query);
    Value largest = loadScalar(block.maxima + (panel * statLanes + row));
    Value total = fold(e.load(vector, block.totals + query * width),
                       [&](Value a, Value b) { return add(a, b); });
    forVectors(e, e.get(0), block.numKeys, width, [&](Lanes lanes) {
      Address at = block.scores + (row * scoreStride + lanes.first);
      lanes.first = block.firstKey + lanes.first;
      auto weigh = [&](Index key, ValueRange dot) {
        return Values{form.emitWeight(e.builder, with(point, form.keys, key),
                                      dot[0], largest, total)};
      };
      e.store(widen(e, lanes, e.load(vector, at), weigh).front(), at);
    });
  });
}

void AttentionKernel::emitKeys(Block block, bool findsSums,
                               bool multiplies) const {
  int64_t breadth = featureVectors * width;
  e.loop(0, keys, blockKeys, [&](Index firstKey) {
    block.firstKey = firstKey;
    block.numKeys = (keys % blockKeys).getConstant() == 0
                        ? e.get(blockKeys)
                        : min(keys - firstKey, blockKeys);
    packKeys(block);
    if (multiplies)
      e.loop(0, block.numKeys, 1, [&](Index key) {
        packRun(form.value, with(block.point, form.keys, firstKey + key),
                form.features, e.get(0), features, [&](Index at) {
                  return block.values +
                         ((at / breadth * blockKeys + key) * breadth +
                          at % breadth);
                });
      });
    e.loop(0, ceilDiv(block.numQueries, tileRows), 1, [&](Index panel) {
      emitTiles(block.queries + panel * tileRows * queryStride, queryStride,
                block.keys, keyPanel, depth,
                ceilDiv(block.numKeys, keyVectors * width), keyVectors,
                block.scores, e.get(scoreStride), std::nullopt);
      findsSums ? emitSoftmax(block, panel) : emitWeights(block, panel);
      if (multiplies)
        emitTiles(block.scores, e.get(scoreStride), block.values,
                  e.get(blockKeys * breadth), block.numKeys, featureTiles,
                  featureVectors,
                  block.results + panel * tileRows * resultStride, resultStride,
                  block.factors);
    });
  });
}

void AttentionKernel::emitBlock(const Block &block) const {
  Index panels = ceilDiv(block.numQueries, tileRows);
  e.loop(0, panels, 1, [&](Index panel) {
    e.store(splat(form.emitLowest(e.builder), statLanes),
            block.maxima + panel * statLanes);
  });
  e.loop(0, panels * tileRows, 1, [&](Index query) {
    packRun(
        form.query, place(block, query), form.depth, e.get(0), depth,
        [&](Index at) { return block.queries + (query * queryStride + at); });
    e.store(e.getZero(vector), block.totals + query * width);
    e.loop(0, resultStride, width, [&](Index at) {
      e.store(emitEmptySum(e.builder, e.loc, vector),
              block.results + (query * resultStride + at));
    });
  });
  emitKeys(block, /*findsSums=*/true, /*multiplies=*/form.isOnline);
  if (!form.isOnline)
    emitKeys(block, /*findsSums=*/false, /*multiplies=*/true);

  e.loop(0, block.numQueries, 1, [&](Index query) {
    Values point = place(block, query);
    Value normalizer;
    if (form.isOnline)
      normalizer =
          form.emitNormalizer(e.builder,
                              fold(e.load(vector, block.totals + query * width),
                                   [&](Value a, Value b) { return add(a, b); }),
                              keys);
    forVectors(e, e.get(0), features, width, [&](const Lanes &lanes) {
      Value sums =
          e.load(vector, block.results + (query * resultStride + lanes.first));
      widen(e, lanes, sums, [&](Index at, ValueRange sum) {
        form.emitFinish(e.builder, with(point, form.features, at),
                        normalizer ? multiply(sum[0], normalizer) : sum[0]);
        return Values();
      });
    });
  });
}

void AttentionKernel::emit() {
  Block block;
  int64_t panels = blockQueries / tileRows;
  SmallVector<std::pair<Address *, Index>> parts = {
      {&block.keys, keyPanel * (blockKeys / (keyVectors * width))},
      {&block.values, resultStride * blockKeys},
      {&block.queries, queryStride * blockQueries},
      {&block.results, resultStride * blockQueries},
      {&block.scores, e.get(tileRows * scoreStride)},
      {&block.totals, e.get(blockQueries * width)},
      {&block.maxima, e.get(panels * statLanes)},
      {&block.factors, e.get(2 * statLanes)}};
  Index size = e.get(0);
  for (auto &[address, length] : parts)
    size = size + (length = ceilDiv(length, lineBytes) * lineBytes);
  Index team = emitThreadCount(e, threads);
  Value scratch = e.allocate(form.type, team * size);

  // Each thread has an equal range of the panels of all batches.
  Index perBatch = max(ceilDiv(queries, tileRows), 1);
  Index units = batch * ceilDiv(queries, tileRows);
  e.forEach(team, /*isParallel=*/true, [&](Index thread) {
    Address next = {scratch, thread * size};
    for (auto [address, length] : parts)
      *address = std::exchange(next, next + length);
    // Lanes that no key or feature fills must not hold slow subnormals.
    e.loop(0, parts[0].second + parts[1].second, width,
           [&](Index at) { e.store(e.getZero(vector), block.keys + at); });
    Index begin = units * thread / team, end = units * (thread + 1) / team;
    e.loop(begin / perBatch, ceilDiv(end, perBatch), 1, [&](Index number) {
      block.point = Values(sizes.size());
      IndexBuilder(e.builder, e.loc)
          .split(number, form.batch, sizes, block.point);
      Index first = max(begin - number * perBatch, 0) * tileRows;
      Index last = min((end - number * perBatch) * tileRows, queries);
      e.loop(first, last, blockQueries, [&](Index firstQuery) {
        block.firstQuery = firstQuery;
        block.numQueries = min(last - firstQuery, blockQueries);
        emitBlock(block);
      });
    });
  });
}

void cpu::emitAttention(Emitter &e, const Attention &attention,
                        const Machine &machine, const AttentionSizes &wanted) {
  AttentionKernel(e, attention, machine, wanted).emit();
}
