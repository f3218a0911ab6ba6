// Splitting the loops of an op, so that it needs no reshape of its operands.

#include "Views/ViewFolder.h"

#include "BufferPlacement.h"
#include "Plan.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

template <typename Range>
static SmallVector<int64_t> pickExtents(Value tensor, const Range &dims) {
  return llvm::map_to_vector(
      dims, [&](unsigned dim) { return getShape(tensor)[dim]; });
}

/// A dynamic size stays so, even if its value is a constant.
static SmallVector<int64_t> getExtents(ArrayRef<OpFoldResult> sizes) {
  return decomposeMixedValues(sizes).first;
}

/// How many of the `fine` extents, none of them 1, make up each of the `coarse`
/// ones. The two have one product, so a single dynamic one takes what is left.
static std::optional<SmallVector<size_t>>
groupFactors(ArrayRef<int64_t> fine, ArrayRef<int64_t> coarse) {
  SmallVector<size_t> counts(coarse.size());
  auto take = [&](size_t index, bool isFromFront) {
    int64_t rest = coarse[index];
    while (rest > 1 && !fine.empty()) {
      int64_t factor = isFromFront ? fine.consume_front() : fine.consume_back();
      rest = factor > 0 && rest % factor == 0 ? rest / factor : 0;
      ++counts[index];
    }
    return rest == 1;
  };
  size_t open = llvm::find_if(coarse, ShapedType::isDynamic) - coarse.begin();
  for (size_t index : llvm::seq(open))
    if (!take(index, /*isFromFront=*/true))
      return std::nullopt;
  for (size_t index = coarse.size(); index > open + 1; --index)
    if (!take(index - 1, /*isFromFront=*/false))
      return std::nullopt;
  if (open == coarse.size())
    return fine.empty() ? std::optional(counts) : std::nullopt;
  counts[open] = fine.size();
  return llvm::any_of(fine, ShapedType::isDynamic) ? std::optional(counts)
                                                   : std::nullopt;
}

Collapse Collapse::identity(Value tensor) {
  Collapse same{tensor, {}};
  for (auto [dim, extent] : llvm::enumerate(getShape(tensor)))
    same.dims.emplace_back(extent == 1 ? 0 : 1, dim);
  return same;
}

Collapse Collapse::trace(Value tensor, unsigned depth) {
  constexpr unsigned maxReshapes = 8;
  Operation *op = tensor.getDefiningOp();
  if (depth == maxReshapes ||
      !isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op))
    return identity(tensor);
  Collapse source = trace(op->getOperand(0), depth + 1);
  Collapse result{source.base, {}};
  result.dims.resize(getShape(tensor).size());
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
    for (auto [dims, group] :
         llvm::zip(result.dims, collapse.getReassociationIndices()))
      for (int64_t dim : group)
        dims.append(source.dims[dim]);
    return result;
  }
  for (auto [dims, group] :
       llvm::zip(source.dims,
                 cast<tensor::ExpandShapeOp>(op).getReassociationIndices())) {
    std::optional<SmallVector<size_t>> counts = groupFactors(
        pickExtents(source.base, dims), pickExtents(tensor, group));
    if (!counts)
      return identity(tensor);
    ArrayRef<unsigned> rest = dims;
    for (auto [dim, count] : llvm::zip(group, *counts)) {
      llvm::append_range(result.dims[dim], rest.take_front(count));
      rest = rest.drop_front(count);
    }
  }
  return result;
}

bool Collapse::mergesAny() const {
  return llvm::any_of(dims, [](auto &group) { return group.size() > 1; });
}

/// For each of `splits`, the positions that its parts have afterwards.
template <typename Splits>
static SmallVector<ReassociationIndices> getGroups(const Splits &splits) {
  SmallVector<ReassociationIndices> groups;
  int64_t next = 0;
  for (const auto &factors : splits) {
    int64_t end = next + std::max<int64_t>(factors.size(), 1);
    groups.push_back(llvm::to_vector<2>(llvm::seq(next, end)));
    next = end;
  }
  return groups;
}

/// Whether `loop` only indexes dimensions by itself, all of one declared
/// extent, and `factors` can be an expansion of that.
static bool canSplit(LinalgOp op, unsigned loop, ArrayRef<int64_t> factors) {
  int64_t numDynamic = llvm::count_if(factors, ShapedType::isDynamic);
  if (numDynamic > 1 || llvm::is_contained(factors, 0))
    return false;
  for (OpOperand &operand : op->getOpOperands())
    for (auto [index, extent] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   op.getShape(&operand)))
      if (index.isFunctionOfDim(loop) &&
          (!isa<AffineDimExpr>(index) ||
           ShapedType::isDynamic(extent) != (numDynamic == 1)))
        return false;
  return true;
}

static bool isBatchLoop(LinalgOp op, unsigned loop) {
  return llvm::all_of(op.getIndexingMapsArray(),
                      [&](AffineMap map) { return map.isFunctionOfDim(loop); });
}

static bool isContraction(LinalgOp op) {
  return op.getNumReductionLoops() != 0 && op.getNumDpsInputs() > 1;
}

Value ViewFolder::expand(Value tensor, const Splits &dims, bool isOnlyUse,
                         unsigned depth) {
  if (llvm::all_of(dims, std::mem_fn(&Factors::empty)))
    return tensor;
  if (LinalgOp producer = findMovable(tensor, isOnlyUse);
      producer && depth < maxDepth) {
    AffineMap map =
        producer.getIndexingMapMatchingResult(cast<OpResult>(tensor));
    Splits loops(dims.size());
    for (auto [dim, factors] : llvm::enumerate(dims))
      loops[map.getDimPosition(dim)] = factors;
    if (llvm::all_of(llvm::seq<unsigned>(loops.size()), [&](unsigned loop) {
          return loops[loop].empty() ||
                 canSplit(producer, loop, getExtents(loops[loop]));
        }))
      return splitLoops(producer, loops, depth + 1)->getResult(0);
  }
  Location loc = tensor.getLoc();
  SmallVector<OpFoldResult> shape;
  for (auto [size, factors] : llvm::zip(sizes.getTyped(rewriter, tensor), dims))
    llvm::append_range(shape, factors.empty() ? ArrayRef(size) : factors);
  auto type = cast<RankedTensorType>(tensor.getType()).clone(getExtents(shape));
  Operation *expanded;
  if (tensor.getDefiningOp<tensor::EmptyOp>())
    expanded = tensor::EmptyOp::create(rewriter, loc, type,
                                       decomposeMixedValues(shape).second);
  else
    expanded = tensor::ExpandShapeOp::create(rewriter, loc, type, tensor,
                                             getGroups(dims), shape);
  sizes.learn(rewriter, expanded);
  rewriter.setInsertionPointAfter(expanded);
  return expanded->getResult(0);
}

/// A tensor of which `tensor` is a collapse, by just the splits `dims`.
Collapse ViewFolder::refine(Value tensor, const Splits &dims, unsigned depth) {
  Collapse collapse = Collapse::trace(tensor);
  Splits baseDims(getShape(collapse.base).size());
  for (auto [parts, factors] : llvm::zip(collapse.dims, dims)) {
    if (factors.empty() && parts.size() <= 1)
      continue;
    std::optional<SmallVector<size_t>> counts =
        groupFactors(getExtents(factors), pickExtents(collapse.base, parts));
    if (!counts) {
      collapse = Collapse::identity(tensor);
      baseDims = dims;
      break;
    }
    ArrayRef<OpFoldResult> rest = factors;
    for (auto [part, count] : llvm::zip(parts, *counts)) {
      if (count > 1)
        llvm::append_range(baseDims[part], rest.take_front(count));
      rest = rest.drop_front(count);
    }
  }
  bool isOnlyUse = true;
  for (Value view = tensor; view != collapse.base;
       view = view.getDefiningOp()->getOperand(0))
    isOnlyUse &= view.hasOneUse();
  collapse.base = expand(collapse.base, baseDims, isOnlyUse, depth);
  SmallVector<ReassociationIndices> groups = getGroups(baseDims);
  for (SmallVector<unsigned, 2> &parts : collapse.dims)
    for (unsigned part : std::exchange(parts, {}))
      llvm::append_range(parts, groups[part]);
  return collapse;
}

/// Drops the loops that index no dimension by themselves, as one of extent 1
/// may not once its inputs are read from behind their reshapes. Gives each
/// loop's new dimension, or the constant 0.
static SmallVector<AffineExpr>
dropLostLoops(MutableArrayRef<AffineMap> maps,
              SmallVectorImpl<utils::IteratorType> &iterators) {
  MLIRContext *context = maps.front().getContext();
  SmallVector<AffineExpr> loops;
  SmallVector<utils::IteratorType> kept;
  for (auto [loop, iterator] : llvm::enumerate(iterators)) {
    AffineExpr dim = getAffineDimExpr(loop, context);
    bool isLost = llvm::none_of(maps, [&](AffineMap map) {
      return llvm::is_contained(map.getResults(), dim);
    });
    loops.push_back(isLost ? getAffineConstantExpr(0, context)
                           : getAffineDimExpr(kept.size(), context));
    if (!isLost)
      kept.push_back(iterator);
  }
  for (AffineMap &map : maps)
    map = map.replaceDimsAndSymbols(loops, {}, kept.size(), 0);
  iterators = std::move(kept);
  return loops;
}

/// A copy of `op` whose loops are split, and so the dimensions of its results.
Operation *ViewFolder::splitLoops(LinalgOp op, const Splits &loops,
                                  unsigned depth) {
  SmallVector<ReassociationIndices> groups = getGroups(loops);
  SmallVector<utils::IteratorType> iterators;
  SmallVector<AffineExpr> firsts;
  for (auto [group, iterator] : llvm::zip(groups, op.getIteratorTypesArray())) {
    iterators.append(group.size(), iterator);
    firsts.push_back(rewriter.getAffineDimExpr(group.front()));
  }
  SmallVector<Value> inputs, inits;
  SmallVector<AffineMap> maps;
  for (OpOperand &operand : op->getOpOperands()) {
    Splits dims;
    SmallVector<SmallVector<AffineExpr, 2>> indices;
    for (AffineExpr index : op.getMatchingIndexingMap(&operand).getResults()) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      dims.push_back(loop ? loops[loop.getPosition()] : Factors());
      indices.push_back({index.replaceDims(firsts)});
      if (loop)
        for (int64_t part : llvm::drop_begin(groups[loop.getPosition()]))
          indices.back().push_back(rewriter.getAffineDimExpr(part));
    }
    SmallVector<AffineExpr> flat;
    if (op.isDpsInput(&operand) &&
        llvm::any_of(dims, [](Factors &parts) { return !parts.empty(); })) {
      Collapse refined = refine(operand.get(), dims, depth);
      inputs.push_back(refined.base);
      flat.assign(getShape(refined.base).size(),
                  rewriter.getAffineConstantExpr(0));
      for (auto [parts, own] : llvm::zip(refined.dims, indices))
        for (auto [part, index] : llvm::zip(parts, own))
          flat[part] = index;
    } else {
      (op.isDpsInput(&operand) ? inputs : inits)
          .push_back(expand(operand.get(), dims, /*isOnlyUse=*/true, depth));
      for (ArrayRef<AffineExpr> own : indices)
        llvm::append_range(flat, own);
    }
    maps.push_back(AffineMap::get(iterators.size(), 0, flat, op.getContext()));
  }

  SmallVector<AffineExpr> renumbered = dropLostLoops(maps, iterators);
  linalg::GenericOp split = createLike(op, inputs, inits, maps, iterators);
  OpBuilder::InsertionGuard guard(rewriter);
  split.walk([&](linalg::IndexOp index) {
    rewriter.setInsertionPoint(index);
    Location loc = index.getLoc();
    ArithBuilder arith(rewriter, loc);
    ArrayRef<int64_t> parts = groups[index.getDim()];
    auto getIndex = [&](int64_t part) -> Value {
      if (auto dim = dyn_cast<AffineDimExpr>(renumbered[part]))
        return linalg::IndexOp::create(rewriter, loc, dim.getPosition());
      return arith::ConstantIndexOp::create(rewriter, loc, 0);
    };
    Value whole = getIndex(parts.front());
    for (size_t i : llvm::seq<size_t>(1, parts.size())) {
      Value size = getValueOrCreateConstantIndexOp(rewriter, loc,
                                                   loops[index.getDim()][i]);
      whole = arith.mul(whole, size);
      whole = arith.add(whole, getIndex(parts[i]));
    }
    rewriter.replaceOp(index, whole);
  });
  return split;
}

bool ViewFolder::isWorthSplitting(LinalgOp op, OpOperand &input,
                                  const Collapse &collapse) const {
  LinalgOp producer = findProducer(collapse.base);
  if (!producer)
    return false;
  if (!isContraction(op)) {
    // The other side of a residual sum may be the end of a reduction's kernel.
    return llvm::none_of(op.getDpsInputOperands(), [&](OpOperand *other) {
      if (!isa<TensorType>(other->get().getType()))
        return false;
      Collapse whole = Collapse::trace(other->get());
      return !whole.mergesAny() && recent.lookup(whole.base.getDefiningOp()) &&
             op.getMatchingIndexingMap(other).isPermutation();
    });
  }
  if (!recent.at(producer) && isDataMovement(producer))
    return true;
  AffineMap map = op.getMatchingIndexingMap(&input);
  return llvm::all_of_zip(
      collapse.dims, map.getResults(), [&](auto &parts, AffineExpr index) {
        auto loop = dyn_cast<AffineDimExpr>(index);
        return parts.size() <= 1 ||
               (loop && isBatchLoop(op, loop.getPosition()));
      });
}

ViewFolder::Splits ViewFolder::chooseSplits(LinalgOp op) {
  Splits loops(op.getNumLoops());
  // Takes all of `dims`, or none. The finest split of a loop wins.
  auto propose = [&](AffineMap map, const Splits &dims) {
    Splits merged = loops;
    for (auto [index, factors] : llvm::zip(map.getResults(), dims)) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (factors.size() <= 1)
        continue;
      if (!loop || !canSplit(op, loop.getPosition(), getExtents(factors)))
        return;
      if (factors.size() > merged[loop.getPosition()].size())
        merged[loop.getPosition()] = factors;
    }
    loops = merged;
  };
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (!isa<TensorType>(input->get().getType()))
      continue;
    Collapse collapse = Collapse::trace(input->get());
    if (!collapse.mergesAny() || !isWorthSplitting(op, *input, collapse))
      continue;
    TensorSizes::Sizes extents = sizes.getTyped(rewriter, collapse.base);
    Splits dims;
    for (ArrayRef<unsigned> parts : collapse.dims)
      dims.push_back(llvm::map_to_vector<2>(
          parts, [&](unsigned part) { return extents[part]; }));
    propose(op.getMatchingIndexingMap(input), dims);
  }

  auto next = op->hasOneUse()
                  ? dyn_cast<tensor::ExpandShapeOp>(*op->user_begin())
                  : nullptr;
  if (!next || !isContraction(op))
    return loops;
  AffineMap map =
      op.getIndexingMapMatchingResult(cast<OpResult>(next.getSrc()));
  TensorSizes::Sizes extents = sizes.getTyped(rewriter, next.getSrc());
  Splits dims(map.getNumResults());
  for (auto [dim, group] : llvm::enumerate(next.getReassociationIndices())) {
    SmallVector<int64_t> parts = pickExtents(next, group);
    llvm::erase(parts, 1);
    auto loop = dyn_cast<AffineDimExpr>(map.getResult(dim));
    if (parts.size() <= 1)
      continue;
    if (!loop || !isBatchLoop(op, loop.getPosition()) ||
        !canSplit(op, loop.getPosition(), parts))
      return loops;
    int64_t known = 1;
    for (int64_t part : parts)
      known *= ShapedType::isStatic(part) ? part : 1;
    // The expansion's own sizes may be defined after `op`.
    for (int64_t part : parts)
      dims[dim].push_back(
          ShapedType::isStatic(part)
              ? OpFoldResult(rewriter.getIndexAttr(part))
              : getValueOrCreateConstantIndexOp(
                    rewriter, op.getLoc(),
                    affine::makeComposedFoldedAffineApply(
                        rewriter, op.getLoc(),
                        rewriter.getAffineSymbolExpr(0).floorDiv(known),
                        {extents[dim]})));
  }
  propose(map, dims);
  return loops;
}

void ViewFolder::foldReshapes(LinalgOp op) {
  rewriter.setInsertionPoint(op);
  Splits loops = chooseSplits(op);
  if (llvm::all_of(loops, std::mem_fn(&Factors::empty)))
    return;
  Operation *split = splitLoops(op, loops, 0);
  SmallVector<Value> results;
  for (auto [result, fine] : llvm::zip(op->getResults(), split->getResults())) {
    results.push_back(fine);
    if (fine.getType() == result.getType())
      continue;
    Splits dims;
    for (AffineExpr index :
         op.getIndexingMapMatchingResult(result).getResults()) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      dims.push_back(loop ? loops[loop.getPosition()] : Factors());
    }
    rewriter.setInsertionPoint(op);
    results.back() = tensor::CollapseShapeOp::create(
        rewriter, op.getLoc(), result.getType(), fine, getGroups(dims));
    sizes.learn(rewriter, results.back().getDefiningOp());
  }
  replace(op, results);
}

void ViewFolder::raiseExpansion(tensor::ExpandShapeOp op) {
  if (cancelReshapes(op) || !findMovable(op.getSrc(), /*isOnlyUse=*/true) ||
      Collapse::trace(op).base != op)
    return;
  TensorSizes::Sizes extents = sizes.getTyped(rewriter, op);
  Splits dims;
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    Factors &factors = dims.emplace_back();
    for (int64_t dim : group)
      if (!isOneInteger(extents[dim]) || op.getResultType().isDynamicDim(dim))
        factors.push_back(extents[dim]);
    if (llvm::count_if(getExtents(factors), ShapedType::isDynamic) > 1)
      return;
    if (factors.size() == 1)
      factors.clear();
  }
  replace(op,
          reshapeUnits(expand(op.getSrc(), dims, /*isOnlyUse=*/true, 0), op));
}

/// `tensor` in the shape of `like`, which differs only in dimensions of
/// extent 1.
Value ViewFolder::reshapeUnits(Value tensor, Value like) {
  auto groupUnits = [](Value shaped) {
    SmallVector<ReassociationIndices> groups;
    for (ArrayRef<unsigned> dims : Collapse::identity(shaped).dims)
      if (!dims.empty())
        groups.emplace_back();
    size_t next = 0;
    for (auto [dim, extent] : llvm::enumerate(getShape(shaped))) {
      if (next < groups.size())
        groups[next].push_back(dim);
      next += extent != 1 && next + 1 < groups.size() ? 1 : 0;
    }
    return groups;
  };
  Location loc = like.getLoc();
  auto learn = [&](Operation *op) {
    sizes.learn(rewriter, op);
    rewriter.setInsertionPointAfter(op);
    return op->getResult(0);
  };
  if (tensor.getType() != like.getType() &&
      llvm::is_contained(getShape(tensor), 1))
    tensor = learn(tensor::CollapseShapeOp::create(rewriter, loc, tensor,
                                                   groupUnits(tensor)));
  if (tensor.getType() == like.getType())
    return tensor;
  return learn(tensor::ExpandShapeOp::create(rewriter, loc, like.getType(),
                                             tensor, groupUnits(like),
                                             sizes.getTyped(rewriter, like)));
}

bool ViewFolder::cancelReshapes(Operation *op) {
  Value result = op->getResult(0);
  Collapse collapse = Collapse::trace(result);
  if (collapse.base == result || collapse.mergesAny() ||
      getUnitReshapeMap(op) || !hasBuffers(op))
    return false;
  replace(op, reshapeUnits(collapse.base, result));
  return true;
}
