// Putting a constant right factor into panels.

#include "Cpu/Constants/Preparation.h"
#include "Cpu/Constants/Steps.h"
#include "Cpu/PanelLayout.h"
#include "Cpu/Product.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::GenericOp;
using linalg::LinalgOp;

/// What to pack for the right factor: itself, or the weights that it widens.
/// Null if that is not a constant with an element for each place in a panel.
static Value chooseValue(LinalgOp op, const Contraction &contraction,
                         const std::optional<Dot> &dot,
                         Preparation &preparation) {
  Value value = dot ? dot->right.source : contraction.right;
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  for (const Access &access : getAccessesOf(op, value)) {
    auto isIndexed = [&](unsigned loop) {
      return extents[loop] == 1 || access.map.getResultPosition(
                                       getAffineDimExpr(loop, op.getContext()));
    };
    if (!access.buffer ||
        !llvm::all_of(llvm::concat<const unsigned>(contraction.batch,
                                                   contraction.columns,
                                                   contraction.depth),
                      isIndexed))
      continue;
    Value weight = op.getMatchingBlockArgument(access.operand);
    if (preparation.isConstant(value) &&
        (dot || getElementBytes(value.getType()) <= access.getElementBytes()))
      return value;
    bool isInLeft = llvm::any_of(
        getAccessesOf(op, contraction.left),
        [&](const Access &other) { return other.operand == access.operand; });
    if (!dot && !isInLeft && preparation.isConstant(weight))
      return weight;
  }
  return nullptr;
}

/// Orders the depth by falling strides of the left factor, so that its runs are
/// long. A sum of products may go in any order.
static void sortDepth(RewriterBase &rewriter, GenericOp op,
                      const Contraction &contraction) {
  Accesses accesses = getAccessesOf(op, contraction.left);
  if (accesses.empty())
    return;
  SmallVector<unsigned> sorted = contraction.depth;
  auto getStride = [&](unsigned loop) {
    return accesses.front().getStride(loop).value_or(INT64_MAX);
  };
  llvm::sort(sorted, [&](unsigned a, unsigned b) {
    return std::pair(getStride(b), a) < std::pair(getStride(a), b);
  });
  auto order = llvm::to_vector(llvm::seq(op.getNumLoops()));
  for (auto [place, loop] : llvm::zip(contraction.depth, sorted))
    order[place] = loop;
  if (sorted != contraction.depth)
    std::ignore = linalg::interchangeGenericOp(rewriter, op, order);
}

/// The product of the body, whose operands are the factors.
static Operation *getProduct(LinalgOp op) {
  return findCombiner(op, 0)->contribution->get().getDefiningOp();
}

/// Computes a left factor of several steps into a temporary, if there are so
/// many blocks of columns that packing it for each would cost more.
static void storeLeft(RewriterBase &rewriter, GenericOp op,
                      const Machine &machine, const Target &target) {
  Kernel kernel = findVectorKernel(op, target).takeValue();
  Contraction contraction = kernel.matchContraction(target).takeValue();
  Value left = contraction.left;
  int64_t bytes = getElementBytes(left.getType());
  constexpr int64_t leastColumns = 256;
  int64_t columns = getStaticExtent(op, contraction.columns);
  Accesses accesses = getAccessesOf(op, left);
  if (accesses.size() < 2 || bytes < 4 || columns < leastColumns ||
      columns * getStaticExtent(op, contraction.depth) * bytes <=
          machine.l2Bytes / 2 ||
      !llvm::all_of(
          accesses,
          [](const Access &access) {
            return access.map.isProjectedPermutation(
                /*allowZeroInResults=*/true);
          }))
    return;
  auto loops = llvm::to_vector_of<unsigned>(llvm::concat<const unsigned>(
      contraction.batch, contraction.rows, contraction.depth));
  rewriter.setInsertionPoint(op);
  SmallVector<OpFoldResult> sizes = kernel.emitLoopSizes(rewriter);
  Value buffer = memref::AllocOp::create(
      rewriter, op.getLoc(),
      llvm::map_to_vector(loops, [&](unsigned loop) { return sizes[loop]; }),
      left.getType());
  emitTable(rewriter, op.getLoc(), buffer,
            [&](OpBuilder &builder, ValueRange indices) {
              Values point(sizes.size());
              for (auto [loop, index] : llvm::zip(loops, indices))
                point[loop] = index;
              IRMapping known;
              return emitValues(builder, op, point, left, known).front();
            });
  if (kernel.prologues.front())
    rewriter.moveOpBefore(kernel.prologues.front().op, op);
  rewriter.modifyOpInPlace(op, [&] {
    getProduct(op)->replaceUsesOfWith(
        left, addInput(op, buffer,
                       AffineMap::getMultiDimMapWithTargets(sizes.size(), loops,
                                                            op.getContext())));
  });
  eraseDeadSteps(rewriter, op);
}

/// The layout that the product would choose for itself.
static std::optional<PanelLayout> chooseLayout(LinalgOp op,
                                               const Machine &machine,
                                               const ProductOptions &options,
                                               const Target &target) {
  Kernel kernel = findVectorKernel(op, target).takeValue();
  Contraction contraction = kernel.matchContraction(target).takeValue();
  Block scratch;
  Emitter e(op);
  e.builder.setInsertionPointToStart(&scratch);
  Product product(e, kernel, contraction, machine, options,
                  /*assumesPanels=*/true);
  return PanelLayout::get(op, contraction, product.width,
                          product.tileVectors * product.width, product.group);
}

namespace {

/// Computes an element of the panels, or a word for a group of them.
struct Packer {
  Value emit(OpBuilder &builder, ValueRange indices) const {
    Location loc = op->getLoc();
    IndexBuilder math(builder, loc);
    SmallVector<OpFoldResult> sizes = getAsIndexOpFoldResult(
        builder.getContext(), LinalgOp(op).getStaticLoopRanges());
    // Places past the end repeat the last one.
    auto place = [&](Value position, int64_t unit, ArrayRef<unsigned> loops,
                     Values &point) {
      int64_t count = getStaticExtent(op, loops);
      if (count % unit != 0)
        position = math.min(position, count - 1);
      SmallVector<unsigned> moving(loops);
      llvm::erase_if(moving,
                     [&](unsigned loop) { return isOneInteger(sizes[loop]); });
      math.split(position, moving, sizes, point);
    };
    Values point(sizes.size(), math.get(0));
    for (auto [loop, index] : llvm::zip(contraction.batch, indices))
      point[loop] = index;
    ValueRange inner = indices.drop_front(contraction.batch.size());
    int64_t columns = layout.shape.end()[-2], group = layout.shape.back();
    place(math.add(math.mul(inner[0], columns), inner[2]), columns,
          contraction.columns, point);

    Values parts;
    for (int64_t next : llvm::seq(group)) {
      Value step = math.add(math.mul(inner[1], group), next);
      place(step, group, contraction.depth, point);
      IRMapping known;
      Value part = emitValues(builder, op, point, value, known).front();
      if (!dot)
        return part;
      part = dot->right.emitNarrow(builder, loc, part);
      if (int64_t steps = getStaticExtent(op, contraction.depth);
          steps % group != 0)
        part = arith::SelectOp::create(
            builder, loc, math.isLess(step, steps), part,
            arith::ConstantOp::create(builder, loc,
                                      builder.getZeroAttr(part.getType())));
      parts.push_back(part);
    }
    return emitWord(builder, loc, parts);
  }

  LinalgOp op;
  const Contraction &contraction;
  const std::optional<Dot> &dot;
  const PanelLayout &layout;
  Value value;
};

} // namespace

static Value createView(OpBuilder &builder, Value bytes,
                        ArrayRef<int64_t> shape, Type element) {
  Location loc = bytes.getLoc();
  return memref::ViewOp::create(
      builder, loc, MemRefType::get(shape, element), bytes,
      arith::ConstantIndexOp::create(builder, loc, 0), ValueRange());
}

/// The right factor of `dot`, of `type`, from what was packed for it.
static Value restoreFactor(OpBuilder &builder, const Dot &dot, Value packed,
                           Type type) {
  Location loc = packed.getLoc();
  if (isa<FloatType>(type))
    return type == packed.getType()
               ? packed
               : arith::ExtFOp::create(builder, loc, type, packed);
  Value wide = dot.right.isSigned
                   ? Value(arith::ExtSIOp::create(builder, loc, type, packed))
                   : arith::ExtUIOp::create(builder, loc, type, packed);
  if (!dot.right.hasZero())
    return wide;
  return arith::SubIOp::create(
      builder, loc, wide,
      dot.right.emitZero(builder, loc, dot.right.zeroPoint));
}

Operation *cpu::packConstants(RewriterBase &rewriter, LinalgOp original,
                              const Machine &machine,
                              const ProductOptions &options,
                              const Target &target) {
  auto match = [&](LinalgOp op) {
    return matchContraction(op, Kernel::arguments, target).takeValue();
  };
  Contraction contraction = match(original);
  SmallVector<unsigned> parallel = getParallelLoops(original);
  Preparation before(original);
  // The init's last loop decides which factor is the right one.
  if (original->hasAttr(panelsAttrName) || contraction.columns.empty() ||
      contraction.columns.back() != parallel.back() ||
      original.getStaticLoopRanges()[parallel.back()] == 1 ||
      !chooseValue(original, contraction,
                   Dot::find(original, contraction, options.dotKinds),
                   before) ||
      !PanelLayout::get(original, contraction, 1, 1, 1))
    return original;
  GenericOp op = generalize(rewriter, original);
  if (!op)
    return original;
  sortDepth(rewriter, op, match(op));
  if (options.tileColumns == 0 && !Dot::find(op, match(op), options.dotKinds))
    storeLeft(rewriter, op, machine, target);
  std::optional<PanelLayout> layout =
      chooseLayout(op, machine, options, target);
  if (!layout)
    return op;

  contraction = match(op);
  Preparation preparation(op);
  std::optional<Dot> dot = Dot::find(op, contraction, options.dotKinds);
  Value value = chooseValue(op, contraction, dot, preparation);
  Type element = dot ? dot->right.type : value.getType();
  auto storage = MemRefType::get(llvm::product_of(layout->shape) *
                                     getElementBytes(element),
                                 rewriter.getI8Type());
  Packer packer = {op, contraction, dot, *layout, value};
  Value bytes = preparation.prepare(
      rewriter, op, storage, [&](OpBuilder &builder, Value buffer) {
        emitTable(builder, op.getLoc(),
                  createView(builder, buffer,
                             ArrayRef(layout->shape).drop_back(),
                             dot ? builder.getI32Type() : element),
                  [&](OpBuilder &b, ValueRange indices) {
                    return packer.emit(b, indices);
                  });
      });
  if (!bytes)
    return op;

  rewriter.setInsertionPointAfterValue(bytes);
  Value panels = createView(rewriter, bytes, layout->shape, element);
  rewriter.modifyOpInPlace(op, [&] {
    BlockArgument packed = addInput(op, panels, layout->map);
    op->setAttr(panelsAttrName,
                rewriter.getI64IntegerAttr(packed.getArgNumber()));
    if (!dot && value != contraction.right)
      return value.replaceAllUsesWith(packed);
    Operation *product = getProduct(op);
    rewriter.setInsertionPoint(product);
    product->setOperand(
        product->getOperand(1) == contraction.right ? 1 : 0,
        dot ? restoreFactor(rewriter, *dot, packed, contraction.right.getType())
            : packed);
  });
  eraseDeadSteps(rewriter, op);
  return op;
}
