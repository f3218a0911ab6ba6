// Finding the work that depends on constants alone.

#include "Cpu/Access.h"
#include "Cpu/Constants/Preparation.h"
#include "Cpu/Constants/Steps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::GenericOp;
using linalg::LinalgOp;

/// Whether nothing but `write` changes `buffer`, and it goes nowhere else.
static bool isOnlyRead(Value buffer, OpOperand *write) {
  return llvm::all_of(buffer.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto op = dyn_cast<LinalgOp>(user))
      return &use == write || op.isDpsInput(&use);
    if (isa<memref::SubViewOp, memref::ExpandShapeOp, memref::CollapseShapeOp,
            memref::CastOp>(user))
      return isOnlyRead(user->getResult(0), write);
    return isa<memref::LoadOp, memref::DimOp>(user);
  });
}

static int64_t countBytes(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && type.hasStaticShape()
             ? type.getNumElements() * getElementBytes(type.getElementType())
             : 0;
}

namespace {

class Hoister {
public:
  Hoister(RewriterBase &rewriter, Operation *first, const Target &target)
      : rewriter(rewriter), preparation(first), target(target) {}

  void visit(LinalgOp op) {
    if (!op.hasPureBufferSemantics() || op.getNumLoops() == 0 ||
        !op.getShapesToLoopsMap() ||
        llvm::is_contained(op.getStaticLoopRanges(), 0) || hoistOp(op))
      return;
    auto generic = dyn_cast<GenericOp>(op.getOperation());
    if (!generic)
      return;
    hoistSteps(generic);
    if (op.getNumReductionLoops() != 0 && !isProduct(op))
      transposeInputs(generic);
  }

  /// Comes last, since the preparation knows values by their addresses.
  void eraseReplaced() {
    for (Operation *op : replaced)
      rewriter.eraseOp(op);
    for (GenericOp op : changed)
      eraseDeadSteps(rewriter, op);
  }

private:
  bool hoistOp(LinalgOp op) {
    if (op.getNumDpsInits() != 1 || op.getNumReductionLoops() != 0)
      return false;
    OpOperand *init = op.getDpsInitOperand(0);
    auto alloc = init->get().getDefiningOp<memref::AllocOp>();
    auto isConstant = [&](Value value) {
      return preparation.isConstant(value);
    };
    if (!alloc || alloc->getNumOperands() != 0 ||
        !alloc.getType().getLayout().isIdentity() ||
        !op.getMatchingIndexingMap(init).isPermutation() ||
        !llvm::all_of(op.getDpsInputs(), isConstant))
      return false;
    int64_t bytes = 0;
    for (Value input : op.getDpsInputs())
      bytes += countBytes(input);
    if (bytes < countBytes(alloc) ||
        !llvm::all_of(
            *op.getBlock(),
            [&](Operation &step) {
              return isPure(&step) && step.getNumRegions() == 0 &&
                     llvm::all_of(step.getOperands(), isConstant);
            }) ||
        !isOnlyRead(alloc, init))
      return false;
    Value prepared = preparation.prepare(
        rewriter, op, alloc.getType(), [&](OpBuilder &builder, Value buffer) {
          builder.clone(*op)->setOperand(init->getOperandNumber(), buffer);
        });
    if (!prepared)
      return false;
    rewriter.replaceAllUsesWith(alloc, prepared);
    replaced.append({op, alloc});
    return true;
  }

  /// The loops of more than one iteration that `value` varies with, in the
  /// order of the init. Nothing unless the op would reuse a table of it.
  static std::optional<SmallVector<unsigned>> findTableLoops(LinalgOp op,
                                                             Value value) {
    constexpr int64_t leastReuse = 4;
    llvm::SmallBitVector varies = getLoopsOf(op, value);
    SmallVector<unsigned> all = getSequentialLoops(op), loops, others;
    all.append(getParallelLoops(op));
    SmallVector<int64_t> extents = op.getStaticLoopRanges();
    for (unsigned loop : all)
      if (extents[loop] != 1)
        (varies[loop] ? loops : others).push_back(loop);
    int64_t reuse = getStaticExtent(op, others);
    if (loops.empty() || ShapedType::isDynamic(getStaticExtent(op, loops)) ||
        (ShapedType::isStatic(reuse) && reuse < leastReuse))
      return std::nullopt;
    return loops;
  }

  /// Has `op` read `value` from a table over `loops`.
  void tabulate(GenericOp op, Value value, ArrayRef<unsigned> loops) {
    SmallVector<int64_t> extents = op.getStaticLoopRanges();
    auto type = MemRefType::get(
        llvm::map_to_vector(loops,
                            [&](unsigned loop) { return extents[loop]; }),
        value.getType());
    auto element = [&](OpBuilder &builder, ValueRange indices) {
      Values point(extents.size());
      for (auto [loop, index] : llvm::zip(loops, indices))
        point[loop] = index;
      IRMapping known;
      return emitValues(builder, op, point, value, known).front();
    };
    Value table = preparation.prepare(
        rewriter, op, type, [&](OpBuilder &builder, Value buffer) {
          emitTable(builder, op.getLoc(), buffer, element);
        });
    if (!table)
      return;
    rewriter.modifyOpInPlace(op, [&] {
      value.replaceAllUsesWith(
          addInput(op, table,
                   AffineMap::getMultiDimMapWithTargets(extents.size(), loops,
                                                        op.getContext())));
    });
    changed.insert(op);
  }

  /// A table has no more elements than the constants that it is made from.
  static bool isSmall(LinalgOp op, Value value, ArrayRef<unsigned> loops) {
    int64_t count = 0;
    for (const Access &access : getAccessesOf(op, value))
      count += countBytes(access.buffer) / access.getElementBytes();
    return getStaticExtent(op, loops) <= count;
  }

  void hoistSteps(GenericOp op) {
    llvm::SetVector<Value> costly;
    for (Operation &step : op.getBody()->without_terminator()) {
      bool isCostly = isa<arith::DivFOp>(step) ||
                      step.getName().getDialectNamespace() == "math" ||
                      llvm::any_of(step.getOperands(), [&](Value operand) {
                        return costly.contains(operand);
                      });
      if (isCostly && step.getNumResults() == 1 &&
          step.getResult(0).getType().isIntOrFloat() &&
          preparation.isConstant(step.getResult(0)))
        costly.insert(step.getResult(0));
    }
    for (Value value : costly) {
      if (llvm::all_of(value.getUsers(), [&](Operation *user) {
            return user->getNumResults() == 1 &&
                   costly.contains(user->getResult(0));
          }))
        continue;
      if (auto loops = findTableLoops(op, value);
          loops && isSmall(op, value, *loops))
        tabulate(op, value, *loops);
    }
  }

  /// Its constants are for `kernel.pack_constants`.
  bool isProduct(LinalgOp op) const {
    Result<Contraction> match = matchContraction(op, Kernel::arguments, target);
    if (!match.succeeded()) {
      std::ignore = match.takeFailure().silence();
      return false;
    }
    Contraction contraction = match.takeValue();
    return getStaticExtent(op, contraction.rows) != 1 &&
           getStaticExtent(op, contraction.columns) != 1;
  }

  void transposeInputs(GenericOp op) {
    SmallVector<unsigned> parallel = getParallelLoops(op);
    for (Value input : llvm::to_vector(op.getRegionInputArgs())) {
      if (input.use_empty() || parallel.empty() ||
          !input.getType().isIntOrFloat() || !preparation.isConstant(input))
        continue;
      std::optional<SmallVector<unsigned>> loops = findTableLoops(op, input);
      if (loops && loops->back() == parallel.back() &&
          !isContiguous(getAccessesOf(op, input), loops->back()) &&
          isSmall(op, input, *loops))
        tabulate(op, input, *loops);
    }
  }

  RewriterBase &rewriter;
  Preparation preparation;
  const Target &target;
  SmallVector<Operation *> replaced;
  llvm::SetVector<GenericOp> changed;
};

} // namespace

void cpu::hoistConstants(RewriterBase &rewriter, func::FuncOp function,
                         const Target &target) {
  SmallVector<LinalgOp> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto structured = dyn_cast<LinalgOp>(op))
      ops.push_back(structured);
    else if (op == function || !op->hasTrait<OpTrait::IsIsolatedFromAbove>())
      return WalkResult::advance();
    return WalkResult::skip();
  });
  if (ops.empty())
    return;
  Hoister hoister(rewriter, ops.front(), target);
  for (LinalgOp op : ops)
    hoister.visit(op);
  hoister.eraseReplaced();
}
