#include "Plan.h"

#include "Normalize.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

/// The most scalar ops and tensors of one kernel. LLVM's time is not linear in
/// the size of a block, and a GPU limits a kernel's arguments.
constexpr unsigned maxOps = 256, maxTensors = 24, maxExports = 8;
/// The most scalar ops in a row that are computed twice for an element, and
/// that are computed any number of times.
constexpr unsigned maxTwice = 16, maxRepeated = 4;

AffineMap graft::getUnitReshapeMap(Operation *op) {
  if (!isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op))
    return {};
  ArrayRef<int64_t> from =
      cast<ShapedType>(op->getOperand(0).getType()).getShape();
  ArrayRef<int64_t> to =
      cast<ShapedType>(op->getResult(0).getType()).getShape();
  auto isKept = [](int64_t extent) { return extent != 1; };
  if (!llvm::equal(llvm::make_filter_range(from, isKept),
                   llvm::make_filter_range(to, isKept)))
    return {};
  MLIRContext *context = op->getContext();
  SmallVector<AffineExpr> indices;
  const int64_t *next = to.begin();
  for (int64_t extent : from) {
    if (!isKept(extent)) {
      indices.push_back(getAffineConstantExpr(0, context));
      continue;
    }
    next = std::find_if(next, to.end(), isKept);
    indices.push_back(getAffineDimExpr(next++ - to.begin(), context));
  }
  return AffineMap::get(to.size(), 0, indices, context);
}

AffineMap graft::getProducerLoops(OpResult result, AffineMap indices) {
  auto op = dyn_cast<LinalgOp>(result.getOwner());
  if (!op)
    return getUnitReshapeMap(result.getOwner()) ? indices : AffineMap();
  if (!op.hasPureTensorSemantics() || !isElementwiseWrite(op))
    return {};
  if (op.getNumLoops() == 0)
    return indices;
  return inversePermutation(op.getIndexingMapMatchingResult(result))
      .compose(indices);
}

static bool isPlain(AffineMap map) {
  return map.isProjectedPermutation(/*allowZeroInResults=*/true);
}

/// Whether `map` takes each point of loops of `extents` to a place of its own.
static bool visitsOnce(AffineMap map, ArrayRef<int64_t> extents) {
  SmallVector<bool> isIndexed(extents.size());
  for (AffineExpr index : map.getResults())
    if (auto dim = dyn_cast<AffineDimExpr>(index))
      isIndexed[dim.getPosition()] = true;
  return llvm::all_of_zip(isIndexed, extents, [](bool indexed, int64_t extent) {
    return indexed || extent == 1;
  });
}

static bool isCheap(Operation &op) {
  return isa<CastOpInterface, arith::ConstantOp, arith::AddFOp, arith::SubFOp,
             arith::MulFOp, arith::NegFOp, arith::AddIOp, arith::SubIOp,
             arith::MulIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
             arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp, arith::CmpIOp,
             arith::CmpFOp, arith::SelectOp, arith::MaximumFOp,
             arith::MinimumFOp, arith::MaxSIOp, arith::MinSIOp,
             linalg::IndexOp>(op) &&
         // Most targets have no instruction that rounds to a narrow float.
         !isa<arith::TruncFOp>(op);
}

/// A reshape reads nothing itself, so it is as its source is.
static bool readsTensors(Operation *op) {
  auto structured = dyn_cast<LinalgOp>(op);
  if (!structured) {
    Operation *source = op->getOperand(0).getDefiningOp();
    return !isa_and_present<LinalgOp>(source) || readsTensors(source);
  }
  return llvm::any_of(structured.getOpOperandsMatchingBBargs(),
                      [&](OpOperand *operand) {
                        return isa<TensorType>(operand->get().getType()) &&
                               isElementUsed(operand);
                      }) ||
         structured.getBlock()
             ->walk([](tensor::ExtractOp) { return WalkResult::interrupt(); })
             .wasInterrupted();
}

static bool isPad(LinalgOp op) {
  unsigned numReads = 0;
  WalkResult walk = op.getBlock()->walk([&](Operation *step) {
    numReads += isa<tensor::ExtractOp>(step) ? 1 : 0;
    return WalkResult(success(
        isa<tensor::ExtractOp, scf::IfOp, scf::YieldOp, linalg::YieldOp>(
            step) ||
        (isCheap(*step) && step->getResult(0).getType().isIntOrIndex())));
  });
  return !walk.wasInterrupted() && numReads == 1 && op.getNumDpsInputs() == 0 &&
         !op.getBlock()->getOps<scf::IfOp>().empty();
}

namespace {

/// One place where an op is computed.
struct Placement {
  Operation *root;
  AffineMap loops;
  /// The scalar ops between here and the root that are computed more than once.
  unsigned repeated = 0;
};

/// A Linalg op with no effects, or a reshape of unit dimensions.
struct Node {
  bool isProducer = true;
  SmallVector<int64_t> extents;
  /// The tensors that it reads, and how many have an element for each point.
  SmallVector<std::pair<Value, AffineMap>> reads;
  unsigned numWholeReads = 0;
  unsigned cost = 0;
  bool isCheap = true;
  /// Whether it only chooses between a constant and one element of a tensor.
  bool isPad = false;
  /// Whether it could be the end of a reduction's kernel, and of any kernel
  /// that must run anyway. It is computed there for nothing.
  bool followsReduction = false, followsKernel = false;
  /// Whether it spreads a reduction's results over their rows. It will share a
  /// kernel with its readers, in which a stored result costs little.
  bool spreadsReduction = false;
  SmallVector<Placement, 1> placements;

  /// As a root: all that it computes and reads.
  unsigned totalCost = 0, numExports = 0;
  llvm::SmallDenseSet<Value> totalReads;
};

class Planner {
public:
  Planner(FusionPlan &plan, bool inlinesPads)
      : plan(plan), inlinesPads(inlinesPads) {}

  void describe(Operation *op);
  void place(Operation *op);

private:
  Node *find(Operation *op) const {
    auto found = nodes.find(op);
    return found == nodes.end() ? nullptr : found->second.get();
  }
  std::optional<size_t> collectRequests(Operation *op,
                                        SmallVectorImpl<Placement> &requests);
  bool fits(Operation *op, const Placement &request) const;
  bool chooseAll(Operation *op, MutableArrayRef<Placement> requests) const;
  const Placement *chooseExporter(Operation *op, ArrayRef<Placement> requests,
                                  std::optional<size_t> firstLoad) const;
  void accept(Operation *op, const Placement &placement);

  FusionPlan &plan;
  bool inlinesPads;
  DenseMap<Operation *, size_t> order;
  DenseMap<Operation *, std::unique_ptr<Node>> nodes;
};

} // namespace

void Planner::describe(Operation *op) {
  order.try_emplace(op, order.size());
  auto node = std::make_unique<Node>();
  if (AffineMap map = getUnitReshapeMap(op)) {
    llvm::append_range(node->extents,
                       cast<ShapedType>(op->getResult(0).getType()).getShape());
    node->reads.emplace_back(op->getOperand(0), map);
  } else if (isPureStructured(op)) {
    auto structured = cast<LinalgOp>(op);
    if (!hasKnownLoops(structured))
      return;
    node->isProducer = isElementwiseWrite(structured);
    if (structured.getNumLoops() != 0)
      node->extents = structured.getStaticLoopRanges();
    for (OpOperand *operand : structured.getOpOperandsMatchingBBargs())
      if (isa<TensorType>(operand->get().getType()) && isElementUsed(operand) &&
          (node->isProducer || structured.isDpsInput(operand)))
        node->reads.emplace_back(operand->get(),
                                 structured.getMatchingIndexingMap(operand));
    for (Operation &inner : structured.getBlock()->without_terminator()) {
      inner.walk([&](Operation *) { ++node->cost; });
      node->isCheap &= isCheap(inner);
    }
    node->cost = std::max(node->cost, 1U);
    // Tensor cores need their factors copied as they are, to keep up.
    Type element = op->getNumResults() == 1
                       ? getElementTypeOrSelf(op->getResult(0))
                       : Type();
    node->isPad = inlinesPads && element && element.isIntOrFloat() &&
                  element.getIntOrFloatBitWidth() >= 32 && isPad(structured);
  } else {
    return;
  }

  llvm::SmallDenseSet<Value> whole;
  for (auto [tensor, map] : node->reads) {
    Node *producer = find(tensor.getDefiningOp());
    bool isWhole = visitsOnce(map, node->extents);
    if (producer && node->isProducer)
      node->spreadsReduction |=
          isWhole ? producer->spreadsReduction
                  : !producer->isProducer || producer->followsReduction;
    if (!isWhole || !whole.insert(tensor).second)
      continue;
    if (!producer || !llvm::all_equal(tensor.getUsers()))
      continue;
    node->followsReduction |=
        !producer->isProducer || producer->followsReduction;
    node->followsKernel |=
        !producer->isProducer || !producer->isCheap || producer->followsKernel;
  }
  node->numWholeReads = whole.size();
  node->isCheap &= whole.size() <= 1;
  nodes[op] = std::move(node);
}

/// Finds where the users of `op` would compute it. Returns the position of the
/// first op that needs its results in memory, if there is one.
std::optional<size_t>
Planner::collectRequests(Operation *op, SmallVectorImpl<Placement> &requests) {
  std::optional<size_t> firstLoad;
  auto load = [&](Operation *reader) {
    size_t position = order.at(op->getBlock()->findAncestorOpInBlock(*reader));
    firstLoad = std::min(position, firstLoad.value_or(position));
  };
  bool hasPlainReads =
      llvm::all_of(llvm::make_second_range(find(op)->reads), isPlain);
  DenseMap<std::pair<Operation *, AffineMap>, size_t> positions;
  for (OpOperand &use : op->getUses()) {
    Node *user = find(use.getOwner());
    auto consumer = dyn_cast<LinalgOp>(use.getOwner());
    if (!user) {
      if (!isOpTriviallyDead(use.getOwner()))
        load(use.getOwner());
      continue;
    }
    if (consumer && !user->isProducer && consumer.isDpsInit(&use)) {
      load(consumer);
      continue;
    }
    if (consumer && !isElementUsed(&use))
      continue;
    AffineMap map = consumer ? consumer.getMatchingIndexingMap(&use)
                             : user->reads.front().second;
    for (const Placement &outer : user->placements) {
      AffineMap loops =
          getProducerLoops(cast<OpResult>(use.get()), map.compose(outer.loops));
      // Two other maps could cancel, and leave a loop two extents.
      if (!outer.root ||
          (plan.epochs.at(outer.root) != plan.epochs.at(op) &&
           readsTensors(op)) ||
          (!hasPlainReads && !loops.isProjectedPermutation())) {
        load(outer.root ? outer.root : use.getOwner());
        continue;
      }
      auto [position, isNew] =
          positions.try_emplace({outer.root, loops}, requests.size());
      if (isNew)
        requests.push_back({outer.root, loops});
      unsigned &repeated = requests[position->second].repeated;
      repeated = std::max(repeated, outer.repeated);
    }
  }
  return firstLoad;
}

bool Planner::fits(Operation *op, const Placement &request) const {
  const Node &node = *find(op), &root = *find(request.root);
  return root.totalCost + node.cost <= maxOps &&
         (node.reads.size() <= 1 ||
          root.totalReads.size() + node.reads.size() <= maxTensors);
}

/// Whether it pays to compute `op` at all of `requests` and not to store it.
bool Planner::chooseAll(Operation *op,
                        MutableArrayRef<Placement> requests) const {
  const Node &node = *find(op);
  bool isOnceEach = true, feedsReduction = false;
  unsigned repeated = 0;
  for (const Placement &request : requests) {
    if (!fits(op, request))
      return false;
    const Node &root = *find(request.root);
    isOnceEach &= visitsOnce(request.loops, root.extents);
    feedsReduction |= !root.isProducer;
    repeated = std::max(repeated, request.repeated + node.cost);
  }
  if (isOnceEach && requests.size() <= 1)
    return !feedsReduction || !node.followsReduction;
  for (Placement &request : requests)
    request.repeated += node.cost;
  if (node.isPad && feedsReduction && requests.size() == 1)
    return true;
  if (isOnceEach && requests.size() == 2 && node.numWholeReads <= 1 &&
      !node.followsReduction && (node.isCheap || !node.spreadsReduction) &&
      repeated <= maxTwice)
    return true;
  return node.isCheap && !node.followsKernel && repeated <= maxRepeated;
}

/// The request whose root can store the results of `op` for all other users.
const Placement *
Planner::chooseExporter(Operation *op, ArrayRef<Placement> requests,
                        std::optional<size_t> firstLoad) const {
  const Placement *first =
      llvm::min_element(requests, [&](const Placement &a, const Placement &b) {
        return order.at(a.root) < order.at(b.root);
      });
  if (requests.empty() || (firstLoad && *firstLoad <= order.at(first->root)) ||
      llvm::count_if(requests, [&](const Placement &request) {
        return request.root == first->root;
      }) != 1)
    return nullptr;
  const Node &root = *find(first->root);
  // An op that sets a reduction's init joins its kernel only with one result.
  bool setsInit = llvm::any_of(first->root->getUses(), [&](OpOperand &use) {
    Node *user = find(use.getOwner());
    return user && !user->isProducer &&
           cast<LinalgOp>(use.getOwner()).isDpsInit(&use);
  });
  return root.isProducer && !setsInit && fits(op, *first) &&
                 root.numExports < maxExports && first->loops.isPermutation()
             ? first
             : nullptr;
}

void Planner::accept(Operation *op, const Placement &placement) {
  Node &node = *find(op);
  node.placements.push_back(placement);
  Node &root = *find(placement.root);
  root.totalCost += node.cost;
  for (Value result : op->getResults())
    root.totalReads.erase(result);
  root.totalReads.insert_range(llvm::make_first_range(node.reads));
  if (op != placement.root)
    plan.inlined.insert({op, placement.root, placement.loops});
}

void Planner::place(Operation *op) {
  Node *node = find(op);
  if (!node)
    return;
  auto structured = dyn_cast<LinalgOp>(op);
  AffineMap identity =
      AffineMap::getMultiDimIdentityMap(node->extents.size(), op->getContext());
  SmallVector<Placement> requests;
  std::optional<size_t> firstLoad;
  if (node->isProducer)
    firstLoad = collectRequests(op, requests);
  bool isStored = !node->isProducer || firstLoad;
  // Reading a fill, a broadcast or a view from memory never pays.
  bool isFree = !structured || (node->isCheap && node->numWholeReads == 0 &&
                                node->cost == 1 && !node->followsKernel);
  if (isFree && (!structured || node->reads.empty())) {
    for (const Placement &request : requests)
      accept(op, request);
  } else if ((isFree || !isStored) && chooseAll(op, requests)) {
    for (const Placement &request : requests)
      accept(op, request);
  } else if (const Placement *exporter =
                 chooseExporter(op, requests, firstLoad)) {
    accept(op, {exporter->root, exporter->loops});
    ++find(exporter->root)->numExports;
    plan.exports[exporter->root].emplace_back(structured, exporter->loops);
    isStored = false;
  } else {
    isStored = true;
  }
  if (isStored && !structured) {
    node->placements.push_back({nullptr, identity});
  } else if (isStored) {
    plan.roots.push_back(structured);
    accept(op, {op, identity});
  }
}

FusionPlan::FusionPlan(Block &block, bool inlinesPads) {
  Planner planner(*this, inlinesPads);
  unsigned epoch = 0;
  for (Operation &op : block) {
    epochs[&op] = epoch;
    if (mayWriteMemory(&op))
      ++epoch;
    planner.describe(&op);
  }
  for (Operation &op : llvm::reverse(block))
    planner.place(&op);
}
