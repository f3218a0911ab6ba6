#include "Gpu/Contraction/Block.h"
#include "Neutral.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/IR/IRMapping.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using namespace graft::gemm;

Slab::Slab(const TileBuilder &tile, int number, int64_t width)
    : side(tile.plan.sides[number]), tile(tile), number(number), width(width) {
  const Plan &plan = tile.plan;
  // Devices without vectors also lack views that change a buffer's shape.
  if (side.access && plan.vectorBytes > 4)
    view = side.access->emitView(tile);

  // A line runs along the input's neighbours. `threadsPerLine` threads share
  // one.
  int64_t threads = plan.getThreads(),
          bytes = getElementBytes(plan.getStagedType());
  int64_t length = side.isAlongDepth ? plan.slabDepth : side.tile;
  int64_t lines = side.isAlongDepth ? side.tile : plan.slabDepth;
  int64_t threadsPerLine = std::gcd(length / width, threads);
  if (!side.isAlongDepth) {
    // Few depths for each thread, since each costs arithmetic in the loop.
    threadsPerLine =
        std::gcd(threadsPerLine,
                 llvm::PowerOf2Ceil(std::max<int64_t>(
                     {1, bankRowBytes / (width * bytes), threads / lines})));
  } else if (!plan.usesTensorCores) {
    // A line's stores go to different depths, which start in different banks.
    threadsPerLine = std::gcd(threadsPerLine, 8);
    skew = llvm::divideCeil(bankRowBytes / threadsPerLine, bytes);
  }
  if (skew != 0 && length / width > threadsPerLine)
    skew = std::min(skew, (plan.getSlabSize(side) - lines * length) /
                              (length / width));
  skew -= skew % std::max<int64_t>(1, 16 / bytes);

  Value along = tile.mul(tile.rem(tile.thread, threadsPerLine), width);
  Value firstLine = tile.div(tile.thread, threadsPerLine);
  for (int64_t line = 0; line < lines; line += threads / threadsPerLine)
    for (int64_t start = 0; start < length; start += threadsPerLine * width) {
      Position<Value> own{firstLine, along};
      Position<int64_t> step{line, start};
      // Spare threads repeat the last line, which costs less than a branch.
      if (line + threads / threadsPerLine > lines) {
        own.across = tile.min(tile.add(firstLine, line), tile.get(lines - 1));
        step.across = 0;
      }
      if (side.isAlongDepth)
        addPiece(own, step);
      else
        addPiece({own.down, own.across}, {step.down, step.across});
    }
}

void Slab::addPiece(Position<Value> own, Position<int64_t> step) {
  Value across = tile.clamp(number, tile.add(own.across, step.across),
                            side.isAlongDepth ? 1 : width);
  Values point = tile.place(tile.origin, side.loops, across);
  Value offset;
  if (view.flat)
    offset = tile.add(
        tile.add(view.offset, view.emitOffset(tile, tile.plan.batch, point)),
        view.emitOffset(tile, side.loops, point));
  pieces.push_back({own, step, across, point, offset});
}

Value Slab::locate(Value stage, Position<Value> own,
                   Position<int64_t> step) const {
  const Plan &plan = tile.plan;
  int64_t first = number == 0 ? 0 : plan.getSlabSize(plan.sides[0]);
  // The constant comes last, so that it can be a part of the instruction.
  auto finish = [&](Value variable, int64_t constant) {
    return tile.add(tile.add(stage, variable), first + constant);
  };
  if (!plan.usesTensorCores)
    return finish(tile.add(tile.add(tile.mul(own.down, side.tile), own.across),
                           tile.mul(tile.div(own.down, width), skew)),
                  step.down * side.tile + step.across +
                      step.down / width * skew);

  // Lines are as in the input. The number of a line flips bits in those of its
  // 16-byte chunks, so that a chunk of 8 successive lines meets every bank.
  // What is read word by word needs that of 32 bytes of 4 lines.
  int64_t bytes = getElementBytes(plan.getStagedType());
  int64_t chunk = bytes == 4 && !side.isAlongDepth ? 8 : 16 / bytes;
  int64_t length = side.isAlongDepth ? plan.slabDepth : side.tile;
  int64_t divisor = std::max(length, bankRowBytes / bytes) / chunk;
  int64_t mask = std::min(length, bankRowBytes / bytes) - chunk;
  auto flip = [&](Value a, Value b) {
    return tile.builder.createOrFold<arith::XOrIOp>(tile.loc, a, b);
  };
  Value variable = side.isAlongDepth
                       ? tile.add(tile.mul(own.across, length), own.down)
                       : tile.add(tile.mul(own.down, length), own.across);
  variable = flip(variable,
                  tile.builder.createOrFold<arith::AndIOp>(
                      tile.loc, tile.div(variable, divisor), tile.get(mask)));
  int64_t constant = side.isAlongDepth ? step.across * length + step.down
                                       : step.down * length + step.across;
  constant ^= constant / divisor & mask;
  return finish(flip(variable, tile.get(constant & mask)), constant & ~mask);
}

Slab::Depth Slab::emitDepth(const Piece &piece, Value start,
                            bool isPartial) const {
  LoopList loops = tile.plan.depth;
  Value within = tile.add(piece.own.down, piece.step.down);
  Depth depth{tile.add(start, within), nullptr, {}};
  if (isPartial) {
    Value end = tile.count(loops, tile.sizes);
    depth.isInside = tile.isLess(depth.position, end);
    depth.position = tile.min(
        depth.position, tile.sub(end, tile.get(side.isAlongDepth ? width : 1)));
  }
  // If a slab stays in one run of the last loop, all threads divide alike.
  int64_t last = getStaticExtent(tile.kernel.root, loops.back());
  if (isPartial || last <= 0 || last % tile.plan.slabDepth != 0) {
    depth.point = tile.place(piece.point, loops, depth.position);
    return depth;
  }
  depth.point = tile.place(piece.point, loops, start);
  depth.point[loops.back()] = tile.add(depth.point[loops.back()], within);
  return depth;
}

/// The factor for a piece. `loaded` is the group of its main input, or null.
Value Slab::emitFactor(const Piece &piece, const Depth &depth,
                       Value loaded) const {
  if (side.value == side.argument)
    return loaded;
  Values lanes = loaded ? tile.unpack(loaded) : Values(1);
  for (auto [lane, value] : llvm::enumerate(lanes)) {
    Values point = depth.point;
    if (lane != 0)
      point = side.isAlongDepth
                  ? tile.place(point, tile.plan.depth,
                               tile.add(depth.position, lane))
                  : tile.place(point, side.loops, tile.add(piece.across, lane));
    IRMapping known;
    if (loaded)
      known.map(side.argument, value);
    value = emitValues(tile.builder, tile.kernel.root, point, side.value, known)
                .front();
  }
  return tile.pack(lanes);
}

Value Slab::emitOffset(const Piece &piece, const Depth &depth) const {
  return tile.add(piece.offset,
                  view.emitOffset(tile, tile.plan.depth, depth.point));
}

void Slab::copy(Value start, Value stage, bool isPartial) const {
  OpBuilder &builder = tile.builder;
  int64_t bytes = width * getElementBytes(tile.plan.getStagedType());
  for (const Piece &piece : pieces) {
    Depth depth = emitDepth(piece, start, isPartial);
    Value count;
    if (isPartial)
      count = arith::SelectOp::create(builder, tile.loc, depth.isInside,
                                      tile.get(width), tile.get(0));
    Value to = locate(stage, piece.own, piece.step);
    nvgpu::DeviceAsyncCopyOp::create(
        builder, tile.loc, builder.getType<nvgpu::DeviceAsyncTokenType>(),
        tile.shared, to, view.flat, emitOffset(piece, depth),
        builder.getIndexAttr(width), count,
        /*bypassL1=*/bytes == 16 ? builder.getUnitAttr() : nullptr);
  }
}

Values Slab::fetch(Value start, bool isPartial) const {
  return llvm::map_to_vector(pieces, [&](const Piece &piece) {
    Depth depth = emitDepth(piece, start, isPartial);
    if (!side.access)
      return emitFactor(piece, depth, nullptr);
    if (view.flat)
      return tile.load(view.flat, emitOffset(piece, depth), width);
    return tile.load(
        side.access->buffer,
        emitIndices(tile.builder, tile.loc, side.access->map, depth.point), 1);
  });
}

ValueRange Slab::deposit(ValueRange fetched, Value start, Value stage,
                         bool isPartial) const {
  for (auto [piece, loaded] : llvm::zip(pieces, fetched)) {
    Depth depth = emitDepth(piece, start, isPartial);
    Value group = side.access ? emitFactor(piece, depth, loaded) : loaded;
    if (isPartial) {
      // One factor has the sign, so that the product changes no sum.
      Value zero = number == 0
                       ? emitEmptySum(tile.builder, tile.loc, group.getType())
                       : tile.getZero(group.getType());
      group = arith::SelectOp::create(tile.builder, tile.loc, depth.isInside,
                                      group, zero);
    }
    bool isTransposed = side.isAlongDepth && !tile.plan.usesTensorCores;
    Position<int64_t> step = piece.step;
    for (Value part : isTransposed ? tile.unpack(group) : Values{group}) {
      tile.store(part, tile.shared, locate(stage, piece.own, step));
      ++step.down;
    }
  }
  return fetched.drop_front(pieces.size());
}
