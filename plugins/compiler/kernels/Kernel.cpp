// Finding a kernel's ops. KernelBody.cpp emits them.

#include "Kernel.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

static bool mayAliasAny(Value memref, ValueRange others) {
  return llvm::any_of(others, [&](Value other) {
    return mayAliasInSameIteration(memref, other, Kernel::arguments);
  });
}

/// Whether `root` goes over every element of `init`.
static bool isCovered(LinalgOp root, OpOperand &init) {
  AffineMap map = root.getMatchingIndexingMap(&init);
  return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
         llvm::all_of(llvm::zip(map.getResults(), root.getShape(&init)),
                      [](auto pair) {
                        auto [index, extent] = pair;
                        return isa<AffineDimExpr>(index) || extent == 1;
                      });
}

LinalgOp graft::findAdjacent(Operation *from, bool isForward) {
  Operation *op = from;
  do
    op = isForward ? op->getNextNode() : op->getPrevNode();
  while (op && !isa<LinalgOp>(op) &&
         (isMemoryEffectFree(op) || isa<memref::AllocOp>(op)));
  auto found = dyn_cast_if_present<LinalgOp>(op);
  return found && found.hasPureBufferSemantics() && getReadsOfBody(found)
             ? found
             : nullptr;
}

/// The adjacent op, if it is one that writes each element of its inits once.
static LinalgOp findElementwise(Operation *from, bool isForward) {
  LinalgOp found = findAdjacent(from, isForward);
  if (!found || found.getNumReductionLoops() != 0)
    return nullptr;
  for (OpOperand &init : found.getDpsInitsMutable())
    if (!found.getMatchingIndexingMap(&init).isPermutation())
      return nullptr;
  return found;
}

/// The root's init that is `buffer`, if the root writes all of it.
static OpOperand *findInit(LinalgOp root, Value buffer) {
  for (OpOperand &init : root.getDpsInitsMutable())
    if (init.get() == buffer && isCovered(root, init))
      return &init;
  return nullptr;
}

/// `op` as a neighbour, if its `operand` goes over all of the root's `init`.
static Kernel::Neighbour join(LinalgOp root, OpOperand &init, LinalgOp op,
                              OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  if (!isCovered(op, operand))
    return {};
  AffineMap rootMap = root.getMatchingIndexingMap(&init);
  SmallVector<AffineExpr> loops;
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    std::optional<unsigned> position =
        map.getResultPosition(getAffineDimExpr(loop, op.getContext()));
    if (!position && op.getStaticLoopRanges()[loop] != 1)
      return {};
    loops.push_back(position ? rootMap.getResult(*position)
                             : getAffineConstantExpr(0, op.getContext()));
  }
  return {op, AffineMap::get(root.getNumLoops(), 0, loops, op.getContext())};
}

static void findPrologues(Kernel &kernel) {
  LinalgOp root = kernel.root;
  Operation *first = root;
  while (LinalgOp op = findElementwise(first, /*isForward=*/false)) {
    OpOperand *init = op.getNumDpsInits() == 1
                          ? findInit(root, op.getDpsInits()[0])
                          : nullptr;
    if (!init || llvm::any_of(*getReadsOfInputs(op), [&](Value read) {
          return mayAliasAny(read, root.getDpsInits());
        }))
      return;
    Kernel::Neighbour &prologue =
        kernel.prologues[init->getOperandNumber() - root.getNumDpsInputs()];
    if (prologue)
      return;
    prologue = join(root, *init, op, *op.getDpsInitOperand(0));
    first = op;
  }
}

static Kernel::Neighbour findEpilogue(const Kernel &kernel) {
  LinalgOp root = kernel.root, op = findElementwise(root, /*isForward=*/true);
  if (!op)
    return {};
  SmallVector<Value> earlierReads = *getReadsOfInputs(root);
  for (const Kernel::Neighbour &prologue : kernel.prologues)
    if (prologue)
      llvm::append_range(earlierReads, *getReadsOfInputs(prologue.op));
  SmallVector<Value> gathered = *getReadsOfBody(op);
  for (Value read : gathered)
    if (mayAliasAny(read, root.getDpsInits()))
      return {};

  Kernel::Neighbour epilogue;
  for (OpOperand &operand : op->getOpOperands()) {
    Value buffer = operand.get();
    if (!isa<MemRefType>(buffer.getType()))
      continue;
    if (op.isDpsInit(&operand) && mayAliasAny(buffer, earlierReads))
      return {};
    if (!mayAliasAny(buffer, root.getDpsInits()))
      continue;
    OpOperand *init = findInit(root, buffer);
    Kernel::Neighbour joined =
        init ? join(root, *init, op, operand) : Kernel::Neighbour();
    if (!joined || (epilogue && epilogue.loops != joined.loops))
      return {};
    epilogue = joined;
  }
  return epilogue;
}

static bool isMember(const Kernel &kernel, Operation *op) {
  return op == kernel.root || op == kernel.epilogue.op ||
         llvm::any_of(kernel.prologues, [&](const Kernel::Neighbour &prologue) {
           return op == prologue.op;
         });
}

static bool isLive(const Kernel &kernel, Value init) {
  LinalgOp epilogue = kernel.epilogue.op;
  if (!epilogue)
    return true;
  if (llvm::is_contained(epilogue.getDpsInits(), init))
    return false;
  // In a loop, the next iteration's root could read it.
  Operation *alloc = init.getDefiningOp<memref::AllocOp>();
  return !alloc || alloc->getBlock() != epilogue->getBlock() ||
         !llvm::all_of(init.getUsers(), [&](Operation *user) {
           return isMember(kernel, user) ||
                  isa<memref::DeallocOp, memref::DimOp>(user);
         });
}

Result<Kernel> Kernel::around(LinalgOp root, const Target &target) {
  if (!root.hasPureBufferSemantics())
    return target.refuse("expected an op on buffers; bufferize it first");
  if (root.getNumLoops() != 0 && !root.getShapesToLoopsMap())
    return target.refuse("expected each loop to index some operand by itself, "
                         "which gives its extent");
  Kernel kernel;
  kernel.root = root;
  kernel.parallelLoops = getParallelLoops(root);
  kernel.serialLoops = getSequentialLoops(root);
  kernel.accumulates = canAccumulateInRegisters(root, arguments);
  kernel.prologues.resize(root.getNumDpsInits());
  if (kernel.accumulates && root.getNumReductionLoops() != 0) {
    findPrologues(kernel);
    kernel.epilogue = findEpilogue(kernel);
  }
  for (Value init : root.getDpsInits())
    kernel.isInitLive.push_back(isLive(kernel, init));
  return kernel;
}

Result<Contraction> Kernel::matchContraction(const Target &target) const {
  return graft::matchContraction(root, arguments, target);
}

Operation *Kernel::getLast() const { return epilogue ? epilogue.op : root; }

void Kernel::erase(RewriterBase &rewriter) const {
  llvm::SetVector<Operation *> allocs;
  for (Value init : LinalgOp(root).getDpsInits())
    if (auto alloc = init.getDefiningOp<memref::AllocOp>())
      allocs.insert(alloc);
  for (const Neighbour &neighbour :
       llvm::concat<const Neighbour>(prologues, ArrayRef(epilogue)))
    if (neighbour)
      rewriter.eraseOp(neighbour.op);
  rewriter.eraseOp(root);
  for (Operation *alloc : allocs) {
    if (!llvm::all_of(alloc->getUsers(), llvm::IsaPred<memref::DeallocOp>))
      continue;
    for (Operation *dealloc : llvm::make_early_inc_range(alloc->getUsers()))
      rewriter.eraseOp(dealloc);
    rewriter.eraseOp(alloc);
  }
}
