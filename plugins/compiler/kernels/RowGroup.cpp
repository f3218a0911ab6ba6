// Finding a group of rows, and proving it one. RowValues.cpp emits its code.

#include "RowGroup.h"

#include "Outline.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

/// The axes that `loops` has, if it takes each to a loop of `op`, and gives all
/// other loops, which must have one iteration, the index 0.
static std::optional<llvm::SmallBitVector> getAxes(LinalgOp op,
                                                   AffineMap loops) {
  if (loops.getNumResults() != op.getNumLoops() ||
      (op.getNumLoops() != 0 && !op.getShapesToLoopsMap()))
    return std::nullopt;
  llvm::SmallBitVector axes(loops.getNumDims());
  for (auto [index, extent] :
       llvm::zip(loops.getResults(), op.getStaticLoopRanges())) {
    auto axis = dyn_cast<AffineDimExpr>(index);
    if (axis ? axes[axis.getPosition()] : index != 0 || extent != 1)
      return std::nullopt;
    if (axis)
      axes.set(axis.getPosition());
  }
  return axes;
}

/// Whether `map` takes the first `count` axes to a place for each point, and
/// goes over all of `buffer`.
static bool covers(AffineMap map, Value buffer, unsigned count) {
  llvm::SmallBitVector axes(map.getNumDims());
  for (auto [index, extent] : llvm::zip(
           map.getResults(), cast<MemRefType>(buffer.getType()).getShape())) {
    auto axis = dyn_cast<AffineDimExpr>(index);
    if (axis ? axes[axis.getPosition()] : extent != 1)
      return false;
    if (axis)
      axes.set(axis.getPosition());
  }
  return axes.count() == count && axes.find_last() + 1 == int(count);
}

Result<RowGroup> RowGroup::endingAt(LinalgOp last, const Target &target) {
  if (!last->hasAttr(groupEndAttrName))
    return target.refuse("expected the last op of a group, which has the "
                         "attribute graft.group_end");
  SmallVector<Member, 0> members;
  std::optional<std::pair<unsigned, unsigned>> shape;
  for (LinalgOp op = last;
       members.empty() || !members.back().op->hasAttr(groupStartAttrName);
       op = findAdjacent(op, /*isForward=*/false)) {
    auto tag = op ? op->getAttrOfType<AffineMapAttr>(rowsAttrName) : nullptr;
    if (!tag)
      return target.refuse("expected ops with the attribute graft.rows, back "
                           "to one with graft.group_start");
    AffineMap map = tag.getValue();
    std::pair own(map.getNumDims(), map.getNumSymbols());
    if (own != shape.value_or(own))
      return target.refuse("expected the same rows and columns in each "
                           "graft.rows");
    shape = own;
    SmallVector<AffineExpr> columns;
    for (unsigned column : llvm::seq(own.second))
      columns.push_back(getAffineDimExpr(own.first + column, op.getContext()));
    members.push_back({op, map.replaceDimsAndSymbols(
                               {}, columns, own.first + own.second, 0)});
  }
  std::ranges::reverse(members);
  return of(std::move(members), shape->first, target);
}

Result<RowGroup> RowGroup::of(SmallVector<Member, 0> members, unsigned numRows,
                              const Target &target) {
  RowGroup group;
  for (Member &member : members) {
    LinalgOp op = member.op;
    GRAFT_TRY(Kernel kernel, Kernel::around(op, target));
    std::optional<llvm::SmallBitVector> axes = getAxes(op, member.loops);
    member.hasColumns = axes && axes->count() > numRows;
    if (!axes || (member.hasColumns ? !axes->all()
                                    : axes->count() != numRows ||
                                          axes->find_last() >= int(numRows)))
      return target.refuse("expected each op to have all the rows, all the "
                           "columns or none, and no other loop");
    if (!kernel.accumulates)
      return target.refuse("expected each op to write its own element of each "
                           "init, and nothing else");
    if (member.hasColumns && op.getNumReductionLoops() != 0) {
      GRAFT_TRY(member.reduction, Reduction::match(kernel, target));
    }
  }
  if (llvm::none_of(
          members, [](Member &member) { return member.reduction.has_value(); }))
    return target.refuse("expected a reduction along the columns");
  group.rows = llvm::to_vector(llvm::seq(numRows));
  group.columns =
      llvm::to_vector(llvm::seq(numRows, members[0].loops.getNumDims()));
  group.members = std::move(members);
  GRAFT_CHECK(group.checkBuffers(target));
  GRAFT_CHECK(group.checkExtents(target));
  group.planPasses();
  return group;
}

/// Each buffer that the group writes must be like a variable that is assigned
/// once, or set and then reduced into, and only read afterwards at that place.
Outcome RowGroup::checkBuffers(const Target &target) {
  DenseSet<Value> read, reduced;
  SmallVector<Value> inputs;
  for (auto [position, member] : llvm::enumerate(members)) {
    LinalgOp op = member.op;
    llvm::append_range(inputs, *getReadsOfBody(op));
    for (OpOperand &operand : op->getOpOperands()) {
      Value buffer = operand.get();
      if (!isa<MemRefType>(buffer.getType()))
        continue;
      AffineMap map = op.getMatchingIndexingMap(&operand).compose(member.loops);
      AffineMap known = written.lookup(buffer);
      if (known && known != map)
        return target.refuse("expected each op to read what another wrote "
                             "at the same row and column");
      if (op.isDpsInput(&operand)) {
        read.insert(buffer);
        if (!known)
          inputs.push_back(buffer);
        continue;
      }
      bool hasColumns = member.hasColumns && !member.reduction;
      if (read.contains(buffer) ||
          !covers(map, buffer,
                  rows.size() + (hasColumns ? columns.size() : 0)) ||
          (member.reduction ? !known || !reduced.insert(buffer).second
                            : known || isElementUsed(&operand)))
        return target.refuse("expected each init to be set by one op, and at "
                             "most reduced into by another, before it is read");
      written[buffer] = map;
      if (hasColumns)
        producers[buffer] = position;
    }
  }
  for (Value buffer : written.keys()) {
    if (llvm::any_of(inputs, [&](Value other) {
          return mayAliasInSameIteration(buffer, other, Kernel::arguments);
        }))
      return target.refuse("expected inits that overlap no other operand");
    inputs.push_back(buffer);
  }
  return Outcome::success();
}

/// Two loops have one extent if both are static and equal, or if they index the
/// same dimension of a buffer.
Outcome RowGroup::checkExtents(const Target &target) const {
  const Member &lead = getLead();
  for (unsigned axis : llvm::concat<const unsigned>(rows, columns)) {
    AffineExpr index = getAffineDimExpr(axis, lead.op->getContext());
    auto getExtent = [&](const Member &member) {
      return LinalgOp(member.op)
          .getStaticLoopRanges()[*member.loops.getResultPosition(index)];
    };
    auto getDims = [&](const Member &member) {
      SmallVector<std::pair<Value, unsigned>> dims;
      for (OpOperand &operand : member.op->getOpOperands())
        for (auto [dim, own] :
             llvm::enumerate(LinalgOp(member.op)
                                 .getMatchingIndexingMap(&operand)
                                 .compose(member.loops)
                                 .getResults()))
          if (own == index)
            dims.emplace_back(operand.get(), dim);
      return dims;
    };
    SmallVector<const Member *> open;
    for (const Member &member : members)
      if (member.loops.isFunctionOfDim(axis))
        open.push_back(&member);
    DenseSet<std::pair<Value, unsigned>> tied(llvm::from_range, getDims(lead));
    for (size_t before = 0; before != open.size();) {
      before = open.size();
      llvm::erase_if(open, [&](const Member *member) {
        auto dims = getDims(*member);
        if ((ShapedType::isDynamic(getExtent(lead)) ||
             getExtent(lead) != getExtent(*member)) &&
            llvm::none_of(dims, [&](auto dim) { return tied.contains(dim); }))
          return false;
        tied.insert_range(dims);
        return true;
      });
    }
    if (!open.empty())
      return target.refuse("expected the ops to agree on the extent of each "
                           "row and column");
  }
  return Outcome::success();
}

void RowGroup::planPasses() {
  SmallVector<Operation *> ops = getOps();
  // The pass that computes each member with columns.
  DenseMap<size_t, size_t> passOf;
  auto require = [&](auto &self, size_t position) -> void {
    if (!passOf.try_emplace(position, passes.size() - 1).second)
      return;
    LinalgOp op = members[position].op;
    for (Value input : op.getDpsInputs()) {
      auto producer = producers.find(input);
      if (producer == producers.end())
        continue;
      self(self, producer->second);
      size_t first = passOf.at(producer->second);
      if (first != passes.size() - 1 && isOwnTemporary(input, ops) &&
          !llvm::is_contained(passes[first].reused, input))
        passes[first].reused.push_back(input);
    }
    if (!members[position].reduction)
      for (Value init : op.getDpsInits())
        if (!isOwnTemporary(init, ops))
          passes.back().stored.push_back(init);
  };
  for (auto [position, member] : llvm::enumerate(members))
    if (member.reduction) {
      passes.push_back({position, {}, {}});
      require(require, position);
    }
  passes.emplace_back();
  for (Value buffer : written.keys()) {
    if (isOwnTemporary(buffer, ops))
      continue;
    if (producers.contains(buffer))
      require(require, producers.at(buffer));
    else
      stored.push_back(buffer);
  }
  if (passes.back().stored.empty())
    passes.pop_back();
}

SmallVector<Operation *> RowGroup::getOps() const {
  return llvm::map_to_vector(
      members, [](const Member &member) -> Operation * { return member.op; });
}

const RowGroup::Member &RowGroup::getLead() const {
  return *llvm::find_if(members, [](const Member &member) {
    return member.reduction.has_value();
  });
}

SmallVector<OpFoldResult> RowGroup::emitSizes(OpBuilder &builder) const {
  Kernel lead;
  lead.root = getLead().op;
  SmallVector<OpFoldResult> sizes(rows.size() + columns.size());
  for (auto [index, size] :
       llvm::zip(getLead().loops.getResults(), lead.emitLoopSizes(builder)))
    if (auto axis = dyn_cast<AffineDimExpr>(index))
      sizes[axis.getPosition()] = size;
  return sizes;
}
