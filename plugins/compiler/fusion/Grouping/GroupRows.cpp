#include "Normalize.h"
#include "graft/Analysis/Classify.h"
#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <set>

#include "GroupRows.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

/// For each loop of an op or dimension of a tensor: a dimension for a row, a
/// symbol for a column, or else null.
using Axes = SmallVector<AffineExpr>;

static bool canBeMember(Operation *op) {
  auto structured = dyn_cast_if_present<LinalgOp>(op);
  if (!structured || !isPureStructured(op) || op->hasAttr(rowsAttrName) ||
      !hasPlainMaps(structured) || !hasKnownLoops(structured))
    return false;
  if (structured.getNumReductionLoops() == 0)
    return isElementwiseWrite(structured);
  return llvm::all_of(
      llvm::seq<unsigned>(op->getNumResults()), [&](unsigned i) {
        std::optional<Combiner> combiner = findCombiner(structured, i);
        Value init = structured.getDpsInits()[i];
        auto start = init.getDefiningOp<LinalgOp>();
        return combiner && getNeutralElement(combiner->op) && start &&
               start->hasOneUse() && start->getBlock() == op->getBlock() &&
               start.getNumReductionLoops() == 0 && canBeMember(start);
      });
}

/// The reduction that the elementwise `op` can end the kernel of, if any.
static LinalgOp findReductionBefore(LinalgOp op) {
  for (OpOperand *input : op.getDpsInputOperands()) {
    auto producer = input->get().getDefiningOp<LinalgOp>();
    if (producer && producer.getNumReductionLoops() != 0 &&
        !producer->hasAttr(rowsAttrName) &&
        llvm::all_equal(producer->getUsers()))
      return producer;
  }
  return nullptr;
}

namespace {

/// For each op of a block, how many before it may write to memory. No op moves
/// past one of those.
using Epochs = DenseMap<Operation *, size_t>;

struct InBlockOrder {
  bool operator()(Operation *a, Operation *b) const {
    return a->isBeforeInBlock(b);
  }
};

class Group {
public:
  Group(LinalgOp first, const Epochs &epochs, size_t maxOps)
      : first(first), epochs(epochs), maxOps(maxOps) {}

  /// Whether there is a group.
  bool grow(int64_t maxLength);
  void gather(RewriterBase &rewriter);

private:
  Operation *getAncestor(Operation *op) const {
    return first->getBlock()->findAncestorOpInBlock(*op);
  }
  bool isNear(Operation *op) const {
    return op && op->getBlock() == first->getBlock() &&
           epochs.at(op) == epochs.at(first);
  }
  std::optional<Axes> findAxes(LinalgOp op) const;
  void add(LinalgOp op, Axes loops);
  void addUsers();
  void addProducers();
  SmallVector<Operation *> getOutsideUsers(Operation *op) const;
  SmallVector<Operation *> withStarts(LinalgOp reduction) const;
  SmallVector<Operation *> findFeeders() const;

  LinalgOp first;
  const Epochs &epochs;
  size_t maxOps;
  unsigned numRows = 0;
  SmallVector<int64_t> columnExtents;
  llvm::MapVector<Operation *, Axes> members;
  /// Of the tensors that the members read and write.
  DenseMap<Value, Axes> tensors;
};

} // namespace

static bool hasColumns(ArrayRef<AffineExpr> axes) {
  return llvm::any_of(axes, [](AffineExpr axis) {
    return isa_and_present<AffineSymbolExpr>(axis);
  });
}

std::optional<Axes> Group::findAxes(LinalgOp op) const {
  if (!isNear(op) || members.contains(op) || !canBeMember(op) ||
      members.size() >= maxOps)
    return std::nullopt;
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  Axes loops(extents.size());
  // What a member writes binds; what it only reads is a hint.
  for (bool isBinding : {true, false})
    for (OpOperand &operand : op->getOpOperands()) {
      Value tensor =
          op.isDpsInit(&operand) ? op.getTiedOpResult(&operand) : operand.get();
      auto known = tensors.find(tensor);
      if (known == tensors.end() ||
          isBinding != (op.isDpsInit(&operand) ||
                        members.contains(tensor.getDefiningOp())))
        continue;
      for (auto [index, axis] :
           llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                     known->second)) {
        auto loop = dyn_cast<AffineDimExpr>(index);
        if (!axis || (loop && loops[loop.getPosition()] == axis))
          continue;
        if (loop && !loops[loop.getPosition()] &&
            !llvm::is_contained(loops, axis))
          loops[loop.getPosition()] = axis;
        else if (isBinding)
          return std::nullopt;
      }
    }

  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  bool isReduction = op.getNumReductionLoops() != 0;
  unsigned rows = 0, columns = 0;
  for (auto [axis, extent, iterator] : llvm::zip(loops, extents, iterators)) {
    if (!axis && extent == 1)
      continue;
    if (!axis) {
      axis = getAffineSymbolExpr(columns, op.getContext());
      if (llvm::count(loops, axis) != 1 || columns >= columnExtents.size() ||
          columnExtents[columns] != extent)
        return std::nullopt;
    }
    bool isColumn = isa<AffineSymbolExpr>(axis);
    ++(isColumn ? columns : rows);
    if (linalg::isReductionIterator(iterator) != (isReduction && isColumn))
      return std::nullopt;
  }
  if (rows != numRows ||
      (columns != columnExtents.size() && (columns != 0 || isReduction)))
    return std::nullopt;
  return loops;
}

void Group::add(LinalgOp op, Axes loops) {
  for (OpOperand &operand : op->getOpOperands()) {
    Axes dims;
    for (AffineExpr index : op.getMatchingIndexingMap(&operand).getResults()) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      dims.push_back(loop ? loops[loop.getPosition()] : AffineExpr());
    }
    if (op.isDpsInit(&operand))
      tensors[op.getTiedOpResult(&operand)] = dims;
    if (op.isDpsInput(&operand) || op.getNumReductionLoops() != 0)
      tensors.try_emplace(operand.get(), dims);
  }
  members[op] = std::move(loops);
}

/// Takes users in order, up to the first that cannot join.
void Group::addUsers() {
  std::set<Operation *, InBlockOrder> users;
  for (Operation *op = first; op;) {
    for (Operation *user : op->getUsers())
      users.insert(getAncestor(user));
    if (users.empty())
      return;
    op = users.extract(users.begin()).value();
    auto next = dyn_cast<LinalgOp>(op);
    std::optional<Axes> loops = next ? findAxes(next) : std::nullopt;
    // A body that gathers could read another row.
    if (!loops || next.getBlock()
                      ->walk([&](Operation *part) {
                        return WalkResult(success(llvm::none_of(
                            part->getOperands(), [&](Value value) {
                              return members.contains(value.getDefiningOp());
                            })));
                      })
                      .wasInterrupted())
      return;
    add(next, *loops);
  }
}

SmallVector<Operation *> Group::getOutsideUsers(Operation *op) const {
  return llvm::filter_to_vector(
      op->getUsers(), [&](Operation *user) { return !members.contains(user); });
}

/// Takes the ops that set inits, elementwise ops that have no other kernel to
/// join, and reductions of what the group reads anyway.
void Group::addProducers() {
  Operation *last = members.back().first;
  for (size_t next = 0; next < members.size(); ++next) {
    auto member = cast<LinalgOp>((members.begin() + next)->first);
    for (OpOperand &operand : member->getOpOperands()) {
      auto producer = operand.get().getDefiningOp<LinalgOp>();
      if (!producer || !tensors.contains(operand.get()))
        continue;
      bool isStart = member.isDpsInit(&operand);
      maxOps += isStart ? 1 : 0;
      std::optional<Axes> loops = findAxes(producer);
      if (!loops ||
          llvm::any_of(getOutsideUsers(producer), [&](Operation *user) {
            return !last->isBeforeInBlock(getAncestor(user));
          }))
        continue;
      if (isStart ||
          (producer.getNumReductionLoops() == 0
               ? !hasColumns(*loops) || !findReductionBefore(producer)
               : llvm::any_of(producer.getDpsInputs(), [&](Value input) {
                   return hasColumns(tensors.lookup(input));
                 })))
        add(producer, *loops);
    }
  }
}

bool Group::grow(int64_t maxLength) {
  Axes loops;
  for (auto [extent, iterator] :
       llvm::zip(first.getStaticLoopRanges(), first.getIteratorTypesArray())) {
    if (extent == 1) {
      loops.emplace_back();
    } else if (linalg::isReductionIterator(iterator)) {
      loops.push_back(
          getAffineSymbolExpr(columnExtents.size(), first.getContext()));
      columnExtents.push_back(extent);
    } else {
      loops.push_back(getAffineDimExpr(numRows++, first.getContext()));
    }
  }
  int64_t length = getStaticExtent(first, getSequentialLoops(first));
  if (columnExtents.empty() ||
      (ShapedType::isDynamic(length) ? numRows == 0 : length > maxLength))
    return false;
  add(first, loops);
  addUsers();
  if (llvm::none_of(llvm::drop_begin(members),
                    [](auto &member) { return hasColumns(member.second); }))
    return false;
  addProducers();
  return true;
}

SmallVector<Operation *> Group::withStarts(LinalgOp reduction) const {
  SmallVector<Operation *> ops;
  for (Value init : reduction.getDpsInits())
    if (Operation *start = init.getDefiningOp();
        isNear(start) && isPureStructured(start) && start->hasOneUse() &&
        !start->hasAttr(rowsAttrName))
      ops.push_back(start);
  ops.push_back(reduction);
  return ops;
}

/// The ops of a reduction's kernel whose results only the group reads.
SmallVector<Operation *> Group::findFeeders() const {
  for (Operation *member : llvm::make_first_range(members))
    for (Value input : cast<LinalgOp>(member).getDpsInputs()) {
      auto producer = input.getDefiningOp<LinalgOp>();
      if (!isNear(producer) || !isPureStructured(producer) ||
          producer->hasAttr(rowsAttrName) ||
          !hasColumns(tensors.lookup(input)) ||
          !getOutsideUsers(producer).empty())
        continue;
      if (producer.getNumReductionLoops() != 0)
        return withStarts(producer);
      if (LinalgOp reduction = findReductionBefore(producer);
          isNear(reduction) && isPureStructured(reduction)) {
        SmallVector<Operation *> ops = withStarts(reduction);
        ops.push_back(producer);
        return ops;
      }
    }
  return {};
}

void Group::gather(RewriterBase &rewriter) {
  SmallVector<Operation *> own(llvm::make_first_range(members)), readers;
  llvm::sort(own, InBlockOrder());
  for (Operation *op : own) {
    Axes loops = members.lookup(op);
    llvm::replace(loops, AffineExpr(), rewriter.getAffineConstantExpr(0));
    rewriter.modifyOpInPlace(op, [&] {
      op->setAttr(rowsAttrName,
                  AffineMapAttr::get(AffineMap::get(
                      numRows, columnExtents.size(), loops, op->getContext())));
      if (op == own.front())
        op->setAttr(groupStartAttrName, rewriter.getUnitAttr());
      if (op == own.back())
        op->setAttr(groupEndAttrName, rewriter.getUnitAttr());
    });
    readers.append(getOutsideUsers(op));
  }

  SmallVector<Operation *> ops = findFeeders();
  ops.append(own);
  if (!readers.empty() && llvm::all_equal(readers) && isNear(readers[0]) &&
      isPureStructured(readers[0]) &&
      cast<LinalgOp>(readers[0]).getNumReductionLoops() != 0)
    ops.append(withStarts(cast<LinalgOp>(readers[0])));
  Operation *last = ops.pop_back_val();
  for (Operation *op : ops)
    rewriter.moveOpBefore(op, last);
}

Outcome ops::GroupRowsOp::applyToOne(TransformRewriter &rewriter,
                                     func::FuncOp function, ResultList &results,
                                     Target &target) {
  GRAFT_TRY(int64_t maxOps, target.readNamedInt("max_ops", {0, 64}));
  GRAFT_TRY(int64_t maxLength,
            target.readNamedInt("max_length", IntRange::nonNegative()));
  for (Block *block : collectFusibleBlocks(function)) {
    Epochs epochs;
    SmallVector<LinalgOp> reductions;
    size_t epoch = 0;
    for (Operation &op : *block) {
      epochs[&op] = epoch;
      epoch += mayWriteMemory(&op) ? 1 : 0;
      if (auto structured = dyn_cast<LinalgOp>(op);
          structured && structured.getNumReductionLoops() != 0)
        reductions.push_back(structured);
    }
    for (LinalgOp first : reductions)
      if (Group group(first, epochs, maxOps);
          canBeMember(first) && group.grow(maxLength))
        group.gather(rewriter);
  }
  results.push_back(function);
  return Outcome::success();
}
