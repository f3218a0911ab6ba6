// A Linalg op as the loops that define it.

#include "Reference/Builders.h"
#include "Reference/Reference.h"
#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace graft::reference {
#define GEN_PASS_DEF_GRAFTREFERENCELOOPS
#include "Reference.h.inc"
} // namespace graft::reference

using namespace mlir;
using namespace graft;
using namespace graft::reference;

namespace {

/// The loops of an op, and what they access.
struct Nest {
  explicit Nest(linalg::LinalgOp op)
      : op(op), operands(op->getOperands()), maps(op.getIndexingMapsArray()),
        order(llvm::to_vector(llvm::seq(op.getNumLoops()))) {}

  void interchange(LocBuilder &b);
  /// Gives the innermost body, which is null if there are no loops.
  Block *build(LocBuilder &b);

  bool isIndependent(unsigned loop);
  void transposeInput(LocBuilder &b, size_t input, unsigned dim);
  void buildBody(LocBuilder &b, ValueRange indices);

  linalg::LinalgOp op;
  Values operands;
  SmallVector<AffineMap> maps;
  /// From the outermost loop to the innermost.
  SmallVector<unsigned> order;
  Values temporaries;
};

} // namespace

/// The last dimension whose extent is not 1; -1 if there is none.
static int64_t getContiguousDim(Value operand) {
  auto type = dyn_cast<MemRefType>(operand.getType());
  int64_t dim = type ? type.getRank() - 1 : -1;
  while (dim >= 0 && type.getDimSize(dim) == 1)
    --dim;
  return dim;
}

/// Whether iterations that differ in `loop` write different elements. Moving
/// such a loop keeps the order of each element's updates.
bool Nest::isIndependent(unsigned loop) {
  AffineExpr index = getAffineDimExpr(loop, op.getContext());
  return op.getIteratorTypesArray()[loop] == utils::IteratorType::parallel &&
         llvm::all_of(ArrayRef(maps).take_back(op.getNumDpsInits()),
                      [&](AffineMap map) {
                        return llvm::is_contained(map.getResults(), index);
                      });
}

/// Reads a copy of the input, in which `dim` is the last dimension.
void Nest::transposeInput(LocBuilder &b, size_t input, unsigned dim) {
  Value source = operands[input];
  auto type = cast<MemRefType>(source.getType());
  auto dims = llvm::to_vector(llvm::seq(type.getRank()));
  std::rotate(dims.begin() + dim, dims.begin() + dim + 1, dims.end());
  Values extents = getExtents(b, source);
  Value copy =
      createEmpty(b,
                  MemRefType::get(applyPermutation(type.getShape(), dims),
                                  type.getElementType()),
                  applyPermutation(extents, dims));
  forEachIndex(b, extents, {}, [&](LocBuilder &inner, ValueRange indices) {
    Value element = memref::LoadOp::create(inner, source, indices);
    memref::StoreOp::create(inner, element, copy,
                            applyPermutation(Values(indices), dims));
    return Values();
  });
  operands[input] = copy;
  maps[input] =
      AffineMap::getPermutationMap(dims, op.getContext()).compose(maps[input]);
  temporaries.push_back(copy);
}

/// Moves the loop along the result's rows inside those of the reduction.
void Nest::interchange(LocBuilder &b) {
  int64_t resultDim = getContiguousDim(operands.back());
  auto along = resultDim < 0
                   ? nullptr
                   : dyn_cast<AffineDimExpr>(maps.back().getResult(resultDim));
  if (!along || !isIndependent(along.getPosition()) ||
      op.getNumReductionLoops() == 0 ||
      !llvm::all_of(op.getBlock()->without_terminator(),
                    [](Operation &step) { return isMemoryEffectFree(&step); }))
    return;

  // A transposition pays only if the input is read several times.
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  SmallVector<std::pair<size_t, unsigned>> strided;
  for (size_t input : llvm::seq<size_t>(op.getNumDpsInputs())) {
    std::optional<unsigned> dim = maps[input].getResultPosition(along);
    if (!dim || *dim == getContiguousDim(operands[input]))
      continue;
    if (llvm::all_of(order, [&](unsigned loop) {
          return ranges[loop] == 1 || maps[input].isFunctionOfDim(loop);
        }))
      return;
    strided.emplace_back(input, *dim);
  }
  for (auto [input, dim] : strided)
    transposeInput(b, input, dim);
  llvm::erase(order, along.getPosition());
  order.push_back(along.getPosition());
}

void Nest::buildBody(LocBuilder &b, ValueRange indices) {
  Block &body = *op.getBlock();
  for (auto [argument, operand, map] :
       llvm::zip(body.getArguments(), operands, maps))
    if (!argument.use_empty())
      argument.replaceAllUsesWith(
          isa<MemRefType>(operand.getType())
              ? memref::LoadOp::create(b, operand, evaluate(b, map, indices))
              : operand);
  for (Operation &step : llvm::make_early_inc_range(body.without_terminator()))
    if (auto index = dyn_cast<linalg::IndexOp>(step))
      replace(index, indices[index.getDim()]);
    else
      step.moveBefore(b.getBlock(), b.getInsertionPoint());
  size_t position = op.getNumDpsInputs();
  for (Value element : body.back().getOperands()) {
    memref::StoreOp::create(b, element, operands[position],
                            evaluate(b, maps[position], indices));
    ++position;
  }
}

Block *Nest::build(LocBuilder &b) {
  SmallVector<LoopRange> ranges = findLoopRanges(operands, maps);
  Values extents;
  for (unsigned loop : order)
    extents.push_back(getExtent(b, ranges[loop].operand, ranges[loop].dim));
  Block *innermost = nullptr;
  forEachIndex(b, extents, {}, [&](LocBuilder &inner, ValueRange ordered) {
    Values indices(ordered.size());
    for (auto [loop, index] : llvm::zip(order, ordered))
      indices[loop] = index;
    buildBody(inner, indices);
    innermost = order.empty() ? nullptr : inner.getBlock();
    return Values();
  });
  for (Value temporary : temporaries)
    memref::DeallocOp::create(b, temporary);
  return innermost;
}

/// Unrolling would cost LLVM more time than it saves the one run of a check.
static void keepRolled(Block *innermost, size_t depth) {
  if (!innermost)
    return;
  for (Operation *loop = innermost->getParentOp(); depth != 0;
       --depth, loop = loop->getParentOp())
    forbidUnrolling(loop);
}

namespace {

struct Loops : reference::impl::GraftReferenceLoopsBase<Loops> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](linalg::LinalgOp op) {
      if (hasTensors(op))
        return;
      LocBuilder b(op.getLoc(), op);
      Nest nest(op);
      if (interchange)
        nest.interchange(b);
      keepRolled(nest.build(b), nest.order.size());
      op.erase();
    });
  }
};

} // namespace
