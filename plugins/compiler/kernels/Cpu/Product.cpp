// Choosing the sizes of a product.

#include "Cpu/Product.h"

#include <cmath>

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;
using llvm::divideCeilSigned;

static Factor describe(Emitter &e, LinalgOp op, Value value,
                       ArrayRef<unsigned> depth, ArrayRef<OpFoldResult> sizes) {
  Accesses accesses = getAccessesOf(op, value);
  return {value, accesses, Axis(e, depth, sizes, accesses)};
}

static Accesses join(const Accesses &a, const Accesses &b) {
  return llvm::to_vector_of<Access>(llvm::concat<const Access>(a, b));
}

/// Few CPUs multiply narrower numbers as fast, if at all.
static Type getSumType(Type element) {
  if (getElementBytes(element) >= 4)
    return element;
  Builder builder(element.getContext());
  return isa<FloatType>(element) ? Type(builder.getF32Type())
                                 : builder.getI32Type();
}

/// The size of the fewest equal parts of `total` that are at most `most`.
static int64_t balance(int64_t total, int64_t most) {
  return divideCeilSigned(total, divideCeilSigned(total, most));
}

/// The same, but a little larger if that saves a pass over the other operands.
static int64_t balanceLoosely(int64_t total, int64_t most) {
  int64_t parts = divideCeilSigned(total - most / 8, most);
  return divideCeilSigned(total, std::max<int64_t>(parts, 1));
}

/// What is left of `total` after parts of `size`; for a dynamic one, a size of
/// which a few make up any remainder.
static int64_t chooseEdge(Index total, int64_t size) {
  if (std::optional<int64_t> known = total.getConstant())
    return *known % size == 0 ? size : *known % size;
  int64_t piece = std::max<int64_t>(size / 2, 1);
  while (size % piece != 0)
    --piece;
  return piece;
}

void Product::chooseTile(const Machine &machine, const PanelSizes &wanted) {
  // Beside the sums, registers hold a row of the right panel, an element of the
  // left one, and without a fused multiply-add a product.
  // Of x86 and Arm, only SSE has so few bytes of registers, and no such add.
  bool isFused = isa<FloatType>(type) &&
                 machine.vectorRegisters * machine.vectorBytes > 256;
  int64_t usable = machine.vectorRegisters - (isFused ? 1 : 2);
  auto countRows = [&](int64_t vectorCount) {
    return std::clamp<int64_t>(usable / vectorCount - 1, 1, 12);
  };
  std::optional<int64_t> rowCount = rows.total.getConstant();
  tileVectors = 2;
  while (rowCount && tileVectors < 4 && countRows(tileVectors + 1) >= *rowCount)
    ++tileVectors;
  if (std::optional<int64_t> count = vectors.getConstant())
    tileVectors = balance(*count, tileVectors);
  if (wanted.tileVectors != 0)
    tileVectors = wanted.tileVectors;

  tileRows = countRows(tileVectors);
  if (rowCount)
    tileRows = balance(*rowCount, tileRows);
  if (wanted.tileRows != 0)
    tileRows = wanted.tileRows;
  edgeRows = chooseEdge(rows.total, tileRows);
  edgeVectors = chooseEdge(vectors, tileVectors);
  unroll = wanted.unroll != 0 ? wanted.unroll : 4;
}

/// Whether `count` is known to be at most `limit`.
static bool isAtMost(Index count, int64_t limit) {
  return count.getConstant().value_or(limit + 1) <= limit;
}

void Product::choosePacking(const Machine &machine) {
  auto isPlain = [&](const Factor &factor, const Axis &axis) {
    return isa<BlockArgument>(factor.value) && factor.accesses.size() == 1 &&
           factor.value.getType() == type && factor.depth.isOneRun() &&
           axis.isOneRun() && axis.total.getConstant();
  };
  // Packing does not pay for a factor that at most two tiles read.
  bool isLeftAlong = left.depth.isContiguous(left.accesses);
  if (isLeftAlong && isPlain(left, rows) && isAtMost(vectors, 2 * tileVectors))
    left.packing = Packing::None;
  else if (!isLeftAlong && rows.isOneRun() && rows.isContiguous(left.accesses))
    left.packing = Packing::AcrossDepth;
  else
    left.packing = Packing::AlongDepth;

  bool isRightAcross = columns.isContiguous(right.accesses);
  bool isRightSmall = isAtMost(vectors * right.depth.total,
                               machine.l1Bytes / 2 / machine.vectorBytes);
  if (isRightAcross && isPlain(right, columns) &&
      (columns.length % width).getConstant() == 0 &&
      (isRightSmall || isAtMost(rows.total, 2 * tileRows)))
    right.packing = Packing::None;
  else if (!isRightAcross && right.depth.isContiguous(right.accesses) &&
           !isAtMost(right.depth.length, 3))
    right.packing = Packing::AlongDepth;
  else
    right.packing = Packing::AcrossDepth;
}

void Product::chooseBlocks(const Machine &machine, const PanelSizes &wanted) {
  // The right block has half of L2. For each block of columns the left factor
  // is read, and for each block of the depth the init is read and written, so a
  // block twice as deep as wide moves least.
  int64_t bytes = getElementBytes(type), area = machine.l2Bytes / 2 / bytes;
  int64_t tileColumns = tileVectors * width;
  blockDepth = std::min(static_cast<int64_t>(std::sqrt(2 * area)),
                        machine.l1Bytes * 3 / 4 / (tileRows * bytes));
  // A transposed left factor costs more to pack, so blocks are wider and fewer.
  if (left.packing == Packing::AcrossDepth)
    blockDepth /= 2;
  blockDepth = std::max<int64_t>(blockDepth / width, 1) * width;
  // Unpacked, each step is a stream for the prefetcher, which follows only few.
  if (right.packing == Packing::None &&
      !isAtMost(columns.total * right.depth.total, area))
    blockDepth = 32;
  if (std::optional<int64_t> depth = left.depth.total.getConstant())
    blockDepth = llvm::alignTo(balanceLoosely(*depth, blockDepth), width);
  if (wanted.blockDepth != 0)
    blockDepth = wanted.blockDepth;

  int64_t blockColumns =
      wanted.blockColumns != 0 ? wanted.blockColumns : area / blockDepth;
  blockTiles = std::max<int64_t>(blockColumns / tileColumns, 1);
  if (std::optional<int64_t> count = vectors.getConstant())
    blockTiles =
        balanceLoosely(divideCeilSigned(*count, tileVectors), blockTiles);

  // Packing writes whole vectors, which may pass the end of a row or a panel.
  // Odd numbers of lines spread rows and panels over the sets of a cache.
  int64_t line = std::max(lineBytes / bytes, width);
  auto pad = [&](int64_t size) {
    return (divideCeilSigned(size, line) | 1) * line;
  };
  if (left.packing == Packing::AcrossDepth) {
    panelGroup = 4;
    leftRowStride = 1;
    leftStepStride = tileRows;
    leftPanelStride = pad((blockDepth + 2) * tileRows);
  } else {
    leftRowStride = pad(blockDepth + width);
    leftStepStride = 1;
    leftPanelStride = tileRows * leftRowStride;
  }
  int64_t spare = right.packing == Packing::AlongDepth ? width : 0;
  rightPanelStride = pad((blockDepth + spare) * tileColumns);
}

Product::Product(Emitter &e, const Kernel &kernel,
                 const Contraction &contraction, const Machine &machine,
                 const PanelSizes &wanted)
    : e(e), kernel(kernel), sizes(kernel.emitLoopSizes(e.builder)),
      left(
          describe(e, kernel.root, contraction.left, contraction.depth, sizes)),
      right(describe(e, kernel.root, contraction.right, contraction.depth,
                     sizes)),
      outputs(getOutputAccesses(kernel)),
      batch(e, contraction.batch, sizes,
            join(join(left.accesses, right.accesses), outputs)),
      rows(e, contraction.rows, sizes, join(left.accesses, outputs)),
      columns(e, contraction.columns, sizes, join(right.accesses, outputs)),
      type(getSumType(contraction.left.getType())),
      width(machine.vectorBytes / getElementBytes(type)) {
  vectorsInRun = ceilDiv(columns.length, width);
  vectors = columns.runs * vectorsInRun;
  threads = machine.getThreadsFor(
      (batch.total * rows.total * vectors * left.depth.total / 4)
          .getConstant());
  chooseTile(machine, wanted);
  choosePacking(machine);
  chooseBlocks(machine, wanted);
}

Value Product::convert(Value scalar, Type to) const {
  Type from = scalar.getType();
  if (from == to)
    return scalar;
  if (isa<FloatType>(to))
    return to == type ? Value(e.create<arith::ExtFOp>(to, scalar))
                      : e.create<arith::TruncFOp>(to, scalar);
  return to == type ? Value(e.create<arith::ExtUIOp>(to, scalar))
                    : e.create<arith::TruncIOp>(to, scalar);
}

Value Product::emitFactor(const Factor &factor, ValueRange point) const {
  IRMapping known;
  return convert(
      emitValues(e.builder, kernel.root, point, factor.value, known).front(),
      type);
}

std::pair<Index, Index> Product::locateVector(Index vector) const {
  if (columns.isOneRun())
    return {e.get(0), vector * width};
  return {vector / vectorsInRun, vector % vectorsInRun * width};
}
