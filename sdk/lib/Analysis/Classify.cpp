#include "graft/Analysis/Classify.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

/// Whether different values of `loop` give `index` different values, whatever
/// the other loops do.
static bool tellsApart(AffineExpr index, unsigned loop) {
  if (auto dim = dyn_cast<AffineDimExpr>(index))
    return dim.getPosition() == loop;
  auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  auto constant =
      binary ? dyn_cast<AffineConstantExpr>(binary.getRHS()) : nullptr;
  return constant && tellsApart(binary.getLHS(), loop) &&
         (index.getKind() == AffineExprKind::Add ||
          (index.getKind() == AffineExprKind::Mul && constant.getValue() != 0));
}

/// The first dimension of `init` that tells the iterations of `loop` apart.
static std::optional<size_t> findDimension(LinalgOp op, OpOperand &init,
                                           unsigned loop) {
  AffineMap map = op.getMatchingIndexingMap(&init);
  for (auto [dimension, index] : llvm::enumerate(map.getResults()))
    if (tellsApart(index, loop))
      return dimension;
  return std::nullopt;
}

static SmallVector<unsigned> selectLoops(LinalgOp op, bool parallel) {
  SmallVector<unsigned> loops;
  for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray())) {
    bool writesApart = kind == utils::IteratorType::parallel;
    for (OpOperand &init : op.getDpsInitsMutable())
      writesApart = writesApart && findDimension(op, init, loop);
    if (writesApart == parallel)
      loops.push_back(loop);
  }
  return loops;
}

SmallVector<unsigned> graft::getParallelLoops(LinalgOp op) {
  SmallVector<unsigned> loops = selectLoops(op, /*parallel=*/true);
  if (op.getNumDpsInits() != 0)
    llvm::sort(loops, [&](unsigned a, unsigned b) {
      OpOperand &init = *op.getDpsInitOperand(0);
      return findDimension(op, init, a) < findDimension(op, init, b);
    });
  return loops;
}

SmallVector<unsigned> graft::getSequentialLoops(LinalgOp op) {
  return selectLoops(op, /*parallel=*/false);
}

llvm::SmallBitVector graft::getLoopsOf(LinalgOp op, Value value) {
  llvm::SmallBitVector loops(op.getNumLoops());
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *step = needed[next].getDefiningOp();
    if (!step || step->getBlock() != op.getBlock())
      continue;
    step->walk([&](Operation *nested) {
      needed.insert_range(nested->getOperands());
      if (auto index = dyn_cast<linalg::IndexOp>(nested))
        loops.set(index.getDim());
    });
  }
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
    if (needed.contains(op.getMatchingBlockArgument(operand)))
      loops |= ~getUnusedDimsBitVector(op.getMatchingIndexingMap(operand));
  return loops;
}

int64_t graft::getStaticExtent(LinalgOp op, ArrayRef<unsigned> loops) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  int64_t product = 1;
  for (unsigned loop : loops) {
    if (ShapedType::isDynamic(extents[loop]))
      return ShapedType::kDynamic;
    product *= extents[loop];
  }
  return product;
}

std::optional<SmallVector<Value>> graft::getReadsOfBody(LinalgOp op) {
  SmallVector<Value> reads;
  for (Operation &inner : *op.getBlock()) {
    auto effects = getEffectsRecursively(&inner);
    if (!effects)
      return std::nullopt;
    for (const MemoryEffects::EffectInstance &effect : *effects) {
      if (!isa<MemoryEffects::Read>(effect.getEffect()) || !effect.getValue())
        return std::nullopt;
      reads.push_back(effect.getValue());
    }
  }
  return reads;
}

std::optional<SmallVector<Value>> graft::getReadsOfInputs(LinalgOp op) {
  std::optional<SmallVector<Value>> reads = getReadsOfBody(op);
  if (reads)
    llvm::copy_if(op.getDpsInputs(), std::back_inserter(*reads),
                  [](Value input) { return isa<MemRefType>(input.getType()); });
  return reads;
}

bool graft::canAccumulateInRegisters(LinalgOp op, ArgumentAliasing arguments) {
  std::optional<SmallVector<Value>> others = getReadsOfInputs(op);
  if (!others)
    return false;
  SmallVector<unsigned> sequential = getSequentialLoops(op);
  if (sequential.empty())
    return true;
  for (OpOperand &init : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&init);
    if (llvm::any_of(sequential,
                     [&](unsigned loop) { return map.isFunctionOfDim(loop); }))
      return false;
    if (!isa<MemRefType>(init.get().getType()))
      continue;
    if (llvm::any_of(*others, [&](Value other) {
          return mayAliasInSameIteration(init.get(), other, arguments);
        }))
      return false;
    others->push_back(init.get());
  }
  return true;
}

/// `inits` is how a refusal speaks of them.
static Outcome requireAccumulation(LinalgOp op, ArgumentAliasing arguments,
                                   StringRef inits, const Target &target) {
  if (!getSequentialLoops(op).empty() &&
      canAccumulateInRegisters(op, arguments))
    return Outcome::success();
  return target.refuse("expected a reduction in which each point of the "
                       "parallel loops has its own element of " +
                       inits);
}

Result<SmallVector<Combiner>> graft::matchReduction(LinalgOp op,
                                                    ArgumentAliasing arguments,
                                                    const Target &target) {
  GRAFT_CHECK(requireAccumulation(op, arguments, "each init", target));
  SmallVector<Combiner> combiners;
  for (unsigned index : llvm::seq(op.getNumDpsInits())) {
    GRAFT_TRY(Combiner combiner, requireAssociativeCombiner(op, index, target));
    combiners.push_back(combiner);
  }
  return combiners;
}

/// The product that the body adds to its one init; null if there is none.
static Operation *findProduct(LinalgOp op) {
  std::optional<Combiner> sum =
      op.getNumDpsInits() == 1 ? findCombiner(op, 0) : std::nullopt;
  if (!sum || !sum->op->getResult(0).getType().isIntOrFloat())
    return nullptr;
  Operation *product = sum->contribution->get().getDefiningOp();
  bool isProduct =
      (isa<arith::AddFOp>(sum->op) &&
       isa_and_present<arith::MulFOp>(product)) ||
      (isa<arith::AddIOp>(sum->op) && isa_and_present<arith::MulIOp>(product));
  return isProduct ? product : nullptr;
}

Result<Contraction> graft::matchContraction(LinalgOp op,
                                            ArgumentAliasing arguments,
                                            const Target &target) {
  GRAFT_CHECK(requireAccumulation(op, arguments, "the init", target));
  Operation *product = findProduct(op);
  if (!product)
    return target.refuse("expected a body that adds a product to its one init");

  Contraction contraction;
  contraction.left = product->getOperand(0);
  contraction.right = product->getOperand(1);
  contraction.depth = getSequentialLoops(op);
  SmallVector<unsigned> parallel = getParallelLoops(op);
  llvm::SmallBitVector inLeft = getLoopsOf(op, contraction.left);
  llvm::SmallBitVector inRight = getLoopsOf(op, contraction.right);
  if (!parallel.empty() && !inRight[parallel.back()]) {
    std::swap(contraction.left, contraction.right);
    std::swap(inLeft, inRight);
  }
  for (unsigned loop : parallel) {
    if (inLeft[loop] && inRight[loop])
      contraction.batch.push_back(loop);
    else
      (inLeft[loop] ? contraction.rows : contraction.columns).push_back(loop);
  }
  return contraction;
}

/// The operand of which `factor` is an element; null if it is computed.
static OpOperand *findOperand(LinalgOp op, Value factor) {
  auto argument = dyn_cast<BlockArgument>(factor);
  return argument && argument.getOwner() == op.getBlock()
             ? op.getMatchingOpOperand(argument)
             : nullptr;
}

Result<Gemm> graft::matchGemm(LinalgOp op, ArgumentAliasing arguments,
                              const Target &target) {
  if (!op.hasPureBufferSemantics())
    return target.refuse("expected an op on buffers; bufferize it first");
  GRAFT_TRY(Contraction form, matchContraction(op, arguments, target));
  if (!form.batch.empty() || form.rows.size() != 1 ||
      form.columns.size() != 1 || form.depth.size() != 1)
    return target.refuse(
        "expected one loop each for the rows, the columns and the depth");
  OpOperand *a = findOperand(op, form.left), *b = findOperand(op, form.right);
  OpOperand *c = op.getDpsInitOperand(0);
  if (!a || !b)
    return target.refuse("expected a product of two elements as they are "
                         "loaded, got a cast or other arithmetic");

  auto isIndexedBy = [&](OpOperand *matrix, unsigned row, unsigned column) {
    return op.getMatchingIndexingMap(matrix) ==
           AffineMap::getMultiDimMapWithTargets(op.getNumLoops(), {row, column},
                                                op.getContext());
  };
  unsigned m = form.rows[0], n = form.columns[0], k = form.depth[0];
  Gemm gemm{a->get(), b->get(), c->get(), isIndexedBy(a, k, m),
            isIndexedBy(b, n, k)};
  if (!(gemm.transposesA || isIndexedBy(a, m, k)) ||
      !(gemm.transposesB || isIndexedBy(b, k, n)) || !isIndexedBy(c, m, n))
    return target.refuse(
        "expected matrices that are each indexed by two loops");
  for (Value matrix : {gemm.a, gemm.b, gemm.c})
    if (!cast<MemRefType>(matrix.getType()).isLastDimUnitStride())
      return target.refuse("expected matrices with contiguous rows, got ")
             << matrix.getType();
  return gemm;
}
