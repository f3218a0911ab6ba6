#include "Gpu/ThreadGroups.h"

#include "Gpu/Hardware.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using Values = Kernel::Values;

/// How many values a thread merges between two barriers.
constexpr int64_t maxFanIn = 8;

int64_t graft::cover(std::optional<int64_t> count, int64_t limit) {
  return llvm::bit_ceil<uint64_t>(
      std::clamp<int64_t>(count.value_or(limit), 1, limit));
}

Result<BlockLimits> BlockLimits::read(const Target &target, IntRange threads) {
  GRAFT_TRY(GpuHardware hardware, GpuHardware::read(target));
  BlockLimits limits;
  GRAFT_TRY(limits.threads, target.readNamedInt("threads", threads));
  GRAFT_TRY(limits.warpSize,
            readNamedIntOr(target, "warp_size", IntRange::nonNegative(),
                           hardware.warpSize));
  GRAFT_TRY(
      limits.maxBlocks,
      readNamedIntOr(target, "max_blocks", {1, INT32_MAX}, hardware.maxBlocks));
  GRAFT_TRY(limits.sharedBytes,
            target.readNamedInt("shared_bytes", IntRange::nonNegative()));
  limits.sharedBytes = std::min(limits.sharedBytes, hardware.staticSharedBytes);
  for (auto [name, number] :
       {std::pair("threads", limits.threads), {"warp_size", limits.warpSize}})
    if (number != 0 && !llvm::isPowerOf2_64(number))
      return target.refuse()
             << "expected a power of two for " << name << ", got " << number;
  // NVIDIA cannot shuffle within less than a warp, and wider waves can by
  // halves.
  constexpr int64_t shuffleWidth = 32;
  limits.warpSize = limits.warpSize < shuffleWidth ? 0 : shuffleWidth;
  return limits;
}

void BlockLimits::fitShared(int64_t bytes) {
  while (threads > 1 && threads * bytes > sharedBytes)
    threads /= 2;
}

void ThreadGroups::fill(std::optional<int64_t> total,
                        const BlockLimits &limits) {
  count = cover(total, limits.threads / size);
  if (limits.warpSize <= limits.threads) {
    warpSize = limits.warpSize;
    count = std::max(count, warpSize / size);
  }
}

Value ThreadGroups::emitGroup(const IndexBuilder &index, Value thread) const {
  return areInterleaved ? index.rem(thread, index.get(count))
                        : index.div(thread, index.get(size));
}

Value ThreadGroups::emitRank(const IndexBuilder &index, Value thread) const {
  return areInterleaved ? index.div(thread, index.get(count))
                        : index.rem(thread, index.get(size));
}

static bool canShuffle(Value value) {
  Type type = value.getType();
  return type.isSignlessIntOrFloat() && type.getIntOrFloatBitWidth() <= 64;
}

/// The `value` of the thread whose id differs from this one's by the bit
/// `distance`. It goes in words of 32 bits, which every target can shuffle.
static Value emitExchange(ImplicitLocOpBuilder builder, Value value,
                          int64_t distance, int64_t warpSize) {
  auto shuffle = [&](Value word) {
    return gpu::ShuffleOp::create(builder, word, static_cast<int32_t>(distance),
                                  static_cast<int32_t>(warpSize),
                                  gpu::ShuffleMode::XOR)
        .getShuffleResult();
  };
  auto resize = [&](Value bits, unsigned width) -> Value {
    Type type = builder.getIntegerType(width);
    if (bits.getType() == type)
      return bits;
    if (bits.getType().getIntOrFloatBitWidth() < width)
      return arith::ExtUIOp::create(builder, type, bits);
    return arith::TruncIOp::create(builder, type, bits);
  };
  unsigned width = value.getType().getIntOrFloatBitWidth();
  if (value.getType().isF32())
    return shuffle(value);
  Value bits = builder.createOrFold<arith::BitcastOp>(
      builder.getIntegerType(width), value);
  Value other = resize(shuffle(resize(bits, 32)), width);
  if (width > 32) {
    Value shift = arith::ConstantIntOp::create(builder, 32, width);
    Value high =
        shuffle(resize(arith::ShRUIOp::create(builder, bits, shift), 32));
    other = arith::OrIOp::create(
        builder, other,
        arith::ShLIOp::create(builder, resize(high, width), shift));
  }
  return builder.createOrFold<arith::BitcastOp>(value.getType(), other);
}

Values ThreadGroups::emitMerge(const IndexBuilder &index, Grid &grid,
                               Values values, Merge merge) const {
  OpBuilder &builder = index.builder;
  Location loc = index.loc;
  int64_t spacing = areInterleaved ? count : 1;
  // A rank that is a multiple of `merged` has the values of that many.
  int64_t merged = 1;
  if (llvm::all_of(values, canShuffle))
    for (; merged < size && merged * spacing < warpSize; merged *= 2) {
      Values others = llvm::map_to_vector(values, [&](Value value) {
        return emitExchange({loc, builder}, value, merged * spacing, warpSize);
      });
      values = merge(values, others);
    }
  if (merged == size)
    return values;

  Values buffers = llvm::map_to_vector(values, [&](Value value) {
    return grid.addShared({getThreads()}, value.getType());
  });
  Value thread = grid.launch.getThreadIds().x, rank = emitRank(index, thread);
  auto leads = [&] {
    return index.isLess(index.rem(rank, index.get(merged)), index.get(1));
  };
  while (merged < size) {
    // No other thread has read a leader's place yet.
    scf::IfOp::create(builder, loc, leads(), [&](OpBuilder &, Location) {
      for (auto [value, buffer] : llvm::zip(values, buffers))
        memref::StoreOp::create(builder, loc, value, buffer, thread);
      scf::YieldOp::create(builder, loc);
    });
    gpu::BarrierOp::create(builder, loc);
    int64_t step = merged;
    merged = std::min(size, merged * maxFanIn);
    auto gather = [&](OpBuilder &, Location) {
      Values sums = values;
      for (int64_t offset = step; offset < merged; offset += step) {
        Value place = index.add(thread, index.get(offset * spacing));
        Values others;
        for (Value buffer : buffers)
          others.push_back(memref::LoadOp::create(builder, loc, buffer, place));
        sums = merge(sums, others);
      }
      scf::YieldOp::create(builder, loc, sums);
    };
    auto keep = [&](OpBuilder &, Location) {
      scf::YieldOp::create(builder, loc, values);
    };
    values =
        scf::IfOp::create(builder, loc, leads(), gather, keep).getResults();
  }
  if (grid.repeats)
    gpu::BarrierOp::create(builder, loc);
  return values;
}

Values ThreadGroups::emitAllReduce(const IndexBuilder &index, Grid &grid,
                                   Values values, Merge merge) const {
  values = emitMerge(index, grid, values, merge);
  // Shuffles leave the result in all the threads that take part.
  if (size == 1 || (llvm::all_of(values, canShuffle) &&
                    (areInterleaved ? getThreads() : size) <= warpSize))
    return values;
  Value thread = grid.launch.getThreadIds().x, group = emitGroup(index, thread);
  Values buffers = llvm::map_to_vector(values, [&](Value value) {
    return grid.addShared({count}, value.getType());
  });
  emitWhere(index, index.isLess(emitRank(index, thread), 1), [&] {
    for (auto [value, buffer] : llvm::zip(values, buffers))
      memref::StoreOp::create(index.builder, index.loc, value, buffer, group);
  });
  gpu::BarrierOp::create(index.builder, index.loc);
  for (auto [value, buffer] : llvm::zip(values, buffers))
    value = memref::LoadOp::create(index.builder, index.loc, buffer, group);
  return values;
}
