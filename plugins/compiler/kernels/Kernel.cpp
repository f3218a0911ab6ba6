// Finding a kernel's ops. KernelBody.cpp emits them.

#include "Kernel.h"

#include "Buffers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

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

static void classifyLoops(Kernel &kernel) {
  LinalgOp root = kernel.root;
  SmallVector<utils::IteratorType> kinds = root.getIteratorTypesArray();
  auto findIndex = [&](OpOperand &init, unsigned loop) {
    ArrayRef<AffineExpr> indices =
        root.getMatchingIndexingMap(&init).getResults();
    const auto *found = llvm::find_if(
        indices, [&](AffineExpr index) { return tellsApart(index, loop); });
    return found == indices.end() ? -1 : found - indices.begin();
  };
  for (unsigned loop : llvm::seq(root.getNumLoops())) {
    bool writesApart =
        kinds[loop] == utils::IteratorType::parallel &&
        llvm::all_of(root.getDpsInitsMutable(), [&](OpOperand &init) {
          return findIndex(init, loop) >= 0;
        });
    (writesApart ? kernel.parallelLoops : kernel.serialLoops).push_back(loop);
  }
  if (root.getNumDpsInits() != 0)
    llvm::sort(kernel.parallelLoops, [&](unsigned a, unsigned b) {
      OpOperand &init = *root.getDpsInitOperand(0);
      return findIndex(init, a) < findIndex(init, b);
    });
}

/// What `op` reads, but for its inits; nothing if its body has other effects.
static std::optional<SmallVector<Value>> getReads(LinalgOp op) {
  std::optional<SmallVector<Value>> reads = getReadsOfBody(op);
  if (reads)
    llvm::copy_if(op.getDpsInputs(), std::back_inserter(*reads),
                  [](Value input) { return isa<MemRefType>(input.getType()); });
  return reads;
}

static bool mayShareWithAny(Value memref, ValueRange others) {
  return llvm::any_of(
      others, [&](Value other) { return mayShareMemory(memref, other); });
}

static bool accumulates(const Kernel &kernel) {
  LinalgOp root = kernel.root;
  std::optional<SmallVector<Value>> others = getReads(root);
  if (!others)
    return false;
  for (OpOperand &init : root.getDpsInitsMutable()) {
    AffineMap map = root.getMatchingIndexingMap(&init);
    auto varies = [&](unsigned loop) { return map.isFunctionOfDim(loop); };
    if (llvm::any_of(kernel.serialLoops, varies) ||
        (!kernel.serialLoops.empty() && mayShareWithAny(init.get(), *others)))
      return false;
    others->push_back(init.get());
  }
  return true;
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

/// The nearest op in one direction that matters to memory's contents, if it is
/// one that writes each element of its inits once.
static LinalgOp findElementwise(Operation *from, bool isForward) {
  Operation *op = from;
  do
    op = isForward ? op->getNextNode() : op->getPrevNode();
  while (op && !isa<LinalgOp>(op) &&
         (isMemoryEffectFree(op) || isa<memref::AllocOp>(op)));
  auto found = dyn_cast_if_present<LinalgOp>(op);
  if (!found || !found.hasPureBufferSemantics() ||
      found.getNumReductionLoops() != 0 || !getReadsOfBody(found))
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
    if (!init || llvm::any_of(*getReads(op), [&](Value read) {
          return mayShareWithAny(read, root.getDpsInits());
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
  SmallVector<Value> earlierReads = *getReads(root);
  for (const Kernel::Neighbour &prologue : kernel.prologues)
    if (prologue)
      llvm::append_range(earlierReads, *getReads(prologue.op));
  SmallVector<Value> gathered = *getReadsOfBody(op);
  for (Value read : gathered)
    if (mayShareWithAny(read, root.getDpsInits()))
      return {};

  Kernel::Neighbour epilogue;
  for (OpOperand &operand : op->getOpOperands()) {
    Value buffer = operand.get();
    if (!isa<MemRefType>(buffer.getType()))
      continue;
    if (op.isDpsInit(&operand) && mayShareWithAny(buffer, earlierReads))
      return {};
    if (!mayShareWithAny(buffer, root.getDpsInits()))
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
  classifyLoops(kernel);
  kernel.accumulates = ::accumulates(kernel);
  kernel.prologues.resize(root.getNumDpsInits());
  if (kernel.accumulates && root.getNumReductionLoops() != 0) {
    findPrologues(kernel);
    kernel.epilogue = findEpilogue(kernel);
  }
  for (Value init : root.getDpsInits())
    kernel.isInitLive.push_back(isLive(kernel, init));
  return kernel;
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
