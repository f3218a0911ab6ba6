// Choosing the sizes of a product.

#include "Cpu/Product.h"

#include "Cpu/PanelLayout.h"
#include "Cpu/Sums.h"

#include <cmath>

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using llvm::divideCeilSigned;

/// What a dynamic number of rows counts as.
constexpr int64_t typicalRows = 720;

/// As `balance`, but a little larger if that saves a pass over the other
/// operands.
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

/// Whether `count` is known to be at most `limit`.
static bool isAtMost(Index count, int64_t limit) {
  return count.getConstant().value_or(limit + 1) <= limit;
}

int64_t Product::countRows(const Machine &machine, int64_t vectorCount) const {
  // Beside the sums, registers hold a row of the right panel, an element of the
  // left one, and without a fused multiply-add a product.
  // Of x86 and Arm, only SSE has so few bytes of registers, and no such add.
  bool isFused = dot ? dot->kind != DotKind::Pmaddwd
                     : isa<FloatType>(type) &&
                           machine.vectorRegisters * machine.vectorBytes > 256;
  int64_t usable = machine.vectorRegisters - (isFused ? 1 : 2);
  return std::clamp<int64_t>(usable / vectorCount - 1, 1, 12);
}

void Product::chooseTile(const Machine &machine, const ProductOptions &wanted) {
  std::optional<int64_t> rowCount = rows.total.getConstant();
  // Cores with many small vectors, as in NEON, issue few loads for each
  // multiply-add, and a squarer tile needs fewer.
  tileVectors =
      machine.vectorBytes == 16 && machine.vectorRegisters >= 32 ? 4 : 2;
  while (rowCount && tileVectors < 4 &&
         countRows(machine, tileVectors + 1) >= *rowCount)
    ++tileVectors;
  tileVectors = balance(vectors, tileVectors);
  if (wanted.tileVectors != 0)
    tileVectors = wanted.tileVectors;

  tileRows = countRows(machine, tileVectors);
  if (rowCount)
    tileRows = balance(*rowCount, tileRows);
  if (wanted.tileRows != 0)
    tileRows = wanted.tileRows;
}

/// Segments may be as short as a row of an image, so this weighs the edges.
void Product::searchTile(const Machine &machine, const ProductOptions &wanted) {
  // Of one step, in slots of a core that has two for multiplying and two for
  // loading. Sums wait for each other, and the right panel comes from L2.
  auto estimate = [](int64_t height, int64_t breadth) {
    if (height == 0 || breadth == 0)
      return int64_t{0};
    return 4 * std::max({height * breadth, 4 * breadth, int64_t{8}}) + height +
           breadth + 4;
  };
  int64_t rowCount = segmentRows.getConstant().value_or(typicalRows),
          vectorCount = vectors.getConstant().value_or(typicalRows);
  // Rows that are a multiple of half a page apart share the sets of L1.
  bool areRowsAliased =
      left.packing == Packing::None && rows.last &&
      left.accesses.front().getStride(*rows.last).value_or(0) *
              getElementBytes(type) % 2048 ==
          0;
  auto getRange = [](int64_t given, int64_t most) {
    return llvm::seq_inclusive(given != 0 ? given : 1,
                               given != 0 ? given : most);
  };
  int64_t least = INT64_MAX;
  for (int64_t breadth :
       getRange(wanted.tileVectors, std::min<int64_t>(vectorCount, 4))) {
    int64_t most = std::min({countRows(machine, breadth), rowCount,
                             int64_t{areRowsAliased ? 7 : 12}});
    for (int64_t height : getRange(wanted.tileRows, most)) {
      auto estimatePanel = [&](int64_t count) {
        return vectorCount / breadth * estimate(count, breadth) +
               estimate(count, vectorCount % breadth);
      };
      int64_t cost = rowCount / height * estimatePanel(height) +
                     estimatePanel(rowCount % height);
      if (cost < least)
        std::tie(least, tileRows, tileVectors) =
            std::tuple(cost, height, breadth);
    }
  }
}

/// Whether the tile could load `factor` as it is.
bool Product::isPlain(const Factor &factor) const {
  return isa<BlockArgument>(factor.value) && factor.accesses.size() == 1 &&
         factor.value.getType() == type && !dot && microKernel.empty();
}

void Product::choosePackedLeft() {
  bool isAcross = !dot && !left.depth.isContiguous(left.accesses) &&
                  rows.isOneRun() && rows.isContiguous(left.accesses);
  left.packing = isAcross ? Packing::AcrossDepth : Packing::AlongDepth;
}

void Product::choosePacking(const Machine &machine) {
  auto isMatrix = [&](const Factor &factor, const Axis &axis) {
    return isPlain(factor) && factor.depth.isOneRun() && axis.isOneRun() &&
           axis.total.getConstant();
  };
  // Packing does not pay for a factor that at most two tiles read.
  if (!left.depth.isContiguous(left.accesses) || !isMatrix(left, rows) ||
      !isAtMost(vectors, 2 * tileVectors))
    choosePackedLeft();

  bool isRightAcross = columns.isContiguous(right.accesses);
  bool isRightSmall = isAtMost(vectors * right.depth.total,
                               machine.l1Bytes / 2 / machine.vectorBytes);
  bool hasWholeGroups =
      right.depth.isOneRun() || (right.depth.length % group).getConstant() == 0;
  if (isRightAcross && isMatrix(right, columns) &&
      (columns.length % width).getConstant() == 0 &&
      (isRightSmall || isAtMost(rows.total, 2 * tileRows)))
    right.packing = Packing::None;
  else if (!isRightAcross && right.depth.isContiguous(right.accesses) &&
           !isAtMost(right.depth.length, 3) && hasWholeGroups)
    right.packing = Packing::AlongDepth;
  else
    right.packing = Packing::AcrossDepth;
}

void Product::choosePackingForPanels() {
  if (!isPlain(left) || (!rows.isOneRun() && isAtMost(rows.length, 3)) ||
      (!left.depth.isOneRun() && !left.depth.length.getConstant())) {
    choosePackedLeft();
  } else {
    segments = rows.runs;
    segmentRows = rows.length;
  }
  // Panels of narrow weights are widened a block at a time.
  Value packed = dot ? dot->right.source : right.value;
  bool isReady =
      !panels || (packed == panels->getOwner()->getRegion(0).getArgument(
                                panels->getOperandNumber()) &&
                  packed.getType() == packedType);
  right.packing = isReady ? Packing::Prepared : Packing::AcrossDepth;
}

int64_t Product::chooseBlockDepth(const Machine &machine, int64_t area) const {
  int64_t bytes = getElementBytes(packedType);
  // For each block of columns the left factor is read, and for each block of
  // the depth the init is read and written, so a block twice as deep as wide
  // moves least.
  auto depth = static_cast<int64_t>(std::sqrt(2 * area * group));
  if (right.packing == Packing::Prepared) {
    // Nothing is gained by wide blocks if L2 keeps the left factor anyway.
    bool isLeftSmall =
        left.packing == Packing::None &&
        isAtMost(rows.total * left.depth.total, machine.l2Bytes / 2 / bytes);
    depth = std::max(depth * 3 / 2,
                     area / (isLeftSmall ? tileVectors * width
                                         : *vectors.getConstant() * width));
  }
  if (left.packing != Packing::None || right.packing != Packing::Prepared)
    depth = std::min(depth, machine.l1Bytes * 3 / 4 / (tileRows * bytes));
  // A transposed left factor costs more to pack, so blocks are wider and fewer.
  if (left.packing == Packing::AcrossDepth)
    depth /= 2;
  depth = std::max<int64_t>(depth / depthWidth, 1) * depthWidth;
  // Unpacked, each step is a stream for the prefetcher, which follows only few.
  if (right.packing == Packing::None &&
      !isAtMost(columns.total * right.depth.total, area))
    depth = 32;
  if (std::optional<int64_t> total = left.depth.total.getConstant())
    return balanceLoosely(*total, depth);
  return depth;
}

void Product::chooseBlocks(const Machine &machine,
                           const ProductOptions &wanted) {
  // The right block has half of L2, or shares that with the next one.
  int64_t bytes = getElementBytes(packedType),
          area = machine.l2Bytes / 2 / bytes;
  if (right.packing == Packing::Prepared &&
      !isAtMost(vectors * width * left.depth.total, area))
    area /= 2;
  int64_t tileColumns = tileVectors * width;
  bool followsRuns = left.packing == Packing::None && !left.depth.isOneRun();
  int64_t unit = wanted.blockDepth != 0 ? group : depthWidth;
  blockDepth =
      llvm::alignTo(wanted.blockDepth != 0 ? wanted.blockDepth
                                           : chooseBlockDepth(machine, area),
                    followsRuns ? *left.depth.length.getConstant() : unit);

  int64_t blockColumns =
      wanted.blockColumns != 0 ? wanted.blockColumns : area / blockDepth;
  blockTiles = std::max<int64_t>(blockColumns / tileColumns, 1);
  if (std::optional<int64_t> count = vectors.getConstant())
    blockTiles =
        balanceLoosely(divideCeilSigned(*count, tileVectors), blockTiles);

  // Packing writes whole vectors, which may pass the end of a row or a panel.
  // Odd numbers of lines spread rows and panels over the sets of a cache.
  int64_t line = std::max(lineBytes / bytes, depthWidth);
  auto pad = [&](int64_t size) {
    return (divideCeilSigned(size, line) | 1) * line;
  };
  if (left.packing == Packing::AcrossDepth) {
    panelGroup = 4;
    leftRowStride = 1;
    leftStepStride = tileRows;
    leftPanelStride = pad((blockDepth + 2) * tileRows);
  } else {
    leftRowStride = pad(blockDepth + depthWidth);
    leftStepStride = 1;
    leftPanelStride = tileRows * leftRowStride;
  }
  int64_t spare = right.packing == Packing::AlongDepth ? width * group : 0;
  rightPanelStride = pad((blockDepth + spare) * tileColumns);
}

/// Leaves out `panels`, whose order is known.
static Factor describe(const Product &product, Value value,
                       ArrayRef<unsigned> depth,
                       NarrowFactor Dot::*const narrow) {
  Accesses accesses = getAccessesOf(product.kernel.root, value);
  llvm::erase_if(accesses, [&](const Access &access) {
    return narrow == &Dot::right && product.panels &&
           access.operand == product.panels;
  });
  return {value, accesses, Axis(product.e, depth, product.sizes, accesses),
          product.dot ? std::optional(*product.dot.*narrow) : std::nullopt};
}

static Accesses join(const Accesses &a, const Accesses &b) {
  return llvm::to_vector_of<Access>(llvm::concat<const Access>(a, b));
}

/// The most lanes of a register that make up a micro-kernel's row.
static int64_t chooseWidth(Type type, const Machine &machine,
                           const ProductOptions &wanted) {
  return std::gcd(machine.vectorBytes / getElementBytes(type),
                  wanted.tileColumns);
}

static OpOperand *findUsablePanels(const Product &product,
                                   const Contraction &contraction,
                                   const ProductOptions &wanted) {
  OpOperand *panels = findPanels(product.kernel.root, contraction,
                                 product.width, product.group);
  if (!panels)
    return nullptr;
  // Only the instruction's own factor comes in groups.
  linalg::LinalgOp root = product.kernel.root;
  if (product.dot &&
      (product.dot->right.source != root.getMatchingBlockArgument(panels) ||
       product.dot->right.source.getType() != product.packedType ||
       product.dot->right.getOffset() != 0))
    return nullptr;
  int64_t columns = getPanelColumns(*panels);
  bool fits = wanted.tileColumns != 0 ? columns == wanted.tileColumns
                                      : columns <= 8 * product.width;
  return fits ? panels : nullptr;
}

Product::Product(Emitter &e, const Kernel &kernel,
                 const Contraction &contraction, const Machine &machine,
                 const ProductOptions &wanted, bool assumesPanels)
    : e(e), kernel(kernel), sizes(kernel.emitLoopSizes(e.builder)),
      dot(Dot::find(kernel.root, contraction, wanted.dotKinds)),
      type(getSumType(contraction.left.getType())),
      packedType(dot ? dot->left.type : type),
      width(chooseWidth(type, machine, wanted)),
      group(dot ? dot->getGroup() : 1),
      panels(findUsablePanels(*this, contraction, wanted)),
      left(describe(*this, contraction.left, contraction.depth, &Dot::left)),
      right(describe(*this, contraction.right, contraction.depth, &Dot::right)),
      outputs(getOutputAccesses(kernel)),
      batch(e, contraction.batch, sizes,
            join(join(left.accesses, right.accesses),
                 panels ? Accesses{{nullptr, e.builder.getMultiDimIdentityMap(
                                                 sizes.size())}}
                        : outputs)),
      rows(e, contraction.rows, sizes, join(left.accesses, outputs)),
      columns(e, contraction.columns, sizes, join(right.accesses, outputs)),
      segments(e.get(1)), segmentRows(rows.total),
      microKernel(wanted.microKernel),
      depthWidth(machine.vectorBytes / getElementBytes(packedType)) {
  vectorsInRun = ceilDiv(columns.length, width);
  vectors = columns.runs * vectorsInRun;
  threads = machine.getThreadsFor(
      (batch.total * rows.total * vectors * left.depth.total / (4 * group))
          .getConstant());
  ProductOptions given = wanted;
  if (panels)
    given.tileVectors = getPanelColumns(*panels) / width;
  else if (wanted.tileColumns != 0)
    given.tileVectors = wanted.tileColumns / width;
  if (panels || assumesPanels) {
    choosePackingForPanels();
    searchTile(machine, given);
  } else {
    chooseTile(machine, given);
    choosePacking(machine);
  }
  rowPanels = segments * ceilDiv(segmentRows, tileRows);
  edgeRows = chooseEdge(segmentRows, tileRows);
  edgeVectors = chooseEdge(vectors, tileVectors);
  unroll = right.packing == Packing::Prepared ? 2 : 4;
  if (wanted.unroll != 0)
    unroll = wanted.unroll;
  chooseBlocks(machine, wanted);
}
