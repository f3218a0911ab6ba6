// Asserts, before a function does anything, that its extents fit each other.

#include "Passes.h"
#include "Prepare/DescribeCalls.h"
#include "Prepare/Extents.h"
#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTCHECKEXTENTS
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;
using arith::CmpIPredicate;

static int64_t getRank(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && type.hasRank() ? type.getRank() : 0;
}

namespace {

/// Adds the assertions that one op needs. A null Value is a number that is not
/// known where `extents` computes, and makes whatever uses it null too.
class Checker {
public:
  Checker(Extents &extents, Operation *op) : extents(extents), op(op) {}

  /// Whether every number that the op's checks needed was known.
  bool run();

private:
  template <typename OpType, typename... Leading>
  Value compute(Value a, Value b, Leading... leading) {
    return a && b ? extents.getBuilder().createOrFold<OpType>(op->getLoc(),
                                                              leading..., a, b)
                  : Value();
  }
  Value compare(CmpIPredicate predicate, Value a, Value b) {
    return compute<arith::CmpIOp>(a, b, predicate);
  }
  Value constant(int64_t value) { return extents.getConstant(value); }
  std::string describe(OpOperand &operand, int64_t dim) const;

  void require(Value condition, const Twine &expected);
  void requireEqual(Value a, Value b, const Twine &expected);
  void requireSame(OpOperand &a, int64_t dimA, OpOperand &b, int64_t dimB);
  void requireSameShape(OpOperand &a, OpOperand &b);
  void requireInside(Value index, OpOperand &operand, int64_t dim,
                     Value unless);

  void checkLoops(linalg::LinalgOp structured);
  void checkSlice(OffsetSizeAndStrideOpInterface slice, OpOperand &whole);
  template <typename OpType>
  void checkTiles(OpType relayout, OpOperand &plain, OpOperand &packed);

  Extents &extents;
  Operation *op;
  bool isComplete = true;
};

} // namespace

std::string Checker::describe(OpOperand &operand, int64_t dim) const {
  std::string name = "operand " + std::to_string(operand.getOperandNumber());
  if (auto argument = dyn_cast<BlockArgument>(operand.get()))
    if (auto function = dyn_cast<func::FuncOp>(op->getParentOp());
        function && argument.getOwner()->isEntryBlock() &&
        function.getArgAttr(argument.getArgNumber(), resultAttrName))
      name = "the result's buffer";
  return "dimension " + std::to_string(dim) + " of " + name;
}

void Checker::require(Value condition, const Twine &expected) {
  isComplete &= condition != nullptr;
  if (!condition || matchPattern(condition, m_One()))
    return;
  OpBuilder &builder = extents.getBuilder();
  std::string subject =
      isa<bufferization::MaterializeInDestinationOp>(op)
          ? ""
          : " for '" + op->getName().getStringRef().str() + "'";
  cf::AssertOp::create(builder, op->getLoc(), condition,
                       ("expected " + expected + subject).str())
      ->setAttr(extentsAttrName, builder.getUnitAttr());
}

void Checker::requireEqual(Value a, Value b, const Twine &expected) {
  if (!a || !b || extents.noteEqual(a, b))
    require(compare(CmpIPredicate::eq, a, b), expected);
}

void Checker::requireSame(OpOperand &a, int64_t dimA, OpOperand &b,
                          int64_t dimB) {
  Value first = extents.getExtent(a.get(), dimA);
  requireEqual(first, extents.getExtent(b.get(), dimB),
               describe(b, dimB) + " to equal " +
                   (isa<bufferization::MaterializeInDestinationOp>(op)
                        ? "that of the value it receives"
                        : describe(a, dimA)));
}

void Checker::requireSameShape(OpOperand &a, OpOperand &b) {
  for (int64_t dim : llvm::seq(std::min(getRank(a.get()), getRank(b.get()))))
    requireSame(a, dim, b, dim);
}

void Checker::requireInside(Value index, OpOperand &operand, int64_t dim,
                            Value unless) {
  Value isInside =
      compare(CmpIPredicate::ult, index, extents.getExtent(operand.get(), dim));
  require(compute<arith::OrIOp>(unless, isInside),
          describe(operand, dim) + " to hold every index that is accessed");
}

void Checker::checkLoops(linalg::LinalgOp structured) {
  // The first dimension that a loop indexes alone gives its range.
  struct OperandDim {
    OpOperand *operand = nullptr;
    int64_t dim = 0;
  };
  SmallVector<OperandDim> ranges(structured.getNumLoops());
  SmallVector<std::tuple<OpOperand *, int64_t, AffineExpr>> windows;
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = structured.getMatchingIndexingMap(&operand);
    for (auto [dim, index] : llvm::enumerate(map.getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (!loop)
        windows.emplace_back(&operand, dim, index);
      else if (auto &range = ranges[loop.getPosition()]; range.operand)
        requireSame(*range.operand, range.dim, operand, dim);
      else
        range = {&operand, static_cast<int64_t>(dim)};
    }
  }
  if (windows.empty())
    return;

  Value isEmpty = compare(CmpIPredicate::ne, constant(0), constant(0));
  SmallVector<Value> first(ranges.size(), constant(0));
  SmallVector<Value> last;
  for (auto [operand, dim] : ranges) {
    Value range = operand ? extents.getExtent(operand->get(), dim) : Value();
    isEmpty = compute<arith::OrIOp>(
        isEmpty, compare(CmpIPredicate::eq, range, constant(0)));
    last.push_back(compute<arith::SubIOp>(range, constant(1)));
  }
  if (!isEmpty)
    return require(nullptr, "");
  for (auto [operand, dim, index] : windows) {
    // A sum of terms is at its extremes where each loop is at one of its ends.
    SmallVector<Value> lowest = first;
    SmallVector<Value> highest = last;
    for (unsigned loop : llvm::seq(structured.getNumLoops())) {
      SmallVector<int64_t> point(ranges.size(), 0);
      AffineMap map = AffineMap::get(ranges.size(), 0, index);
      int64_t atOrigin = map.compose(point).front();
      point[loop] = 1;
      if (map.compose(point).front() < atOrigin)
        std::swap(lowest[loop], highest[loop]);
    }
    for (ArrayRef<Value> corner : {ArrayRef(lowest), ArrayRef(highest)})
      requireInside(extents.evaluate(index, corner, {}), *operand, dim,
                    isEmpty);
  }
}

void Checker::checkSlice(OffsetSizeAndStrideOpInterface slice,
                         OpOperand &whole) {
  SmallVector<OpFoldResult> sizes = slice.getMixedSizes();
  Value isEmpty = compare(CmpIPredicate::ne, constant(0), constant(0));
  for (OpFoldResult size : sizes) {
    Value number = extents.getNumber(size);
    require(compare(CmpIPredicate::sge, number, constant(0)),
            "sizes that are not negative");
    isEmpty = compute<arith::OrIOp>(
        isEmpty, compare(CmpIPredicate::eq, number, constant(0)));
  }
  for (auto [dim, offset, size, stride] : llvm::enumerate(
           slice.getMixedOffsets(), sizes, slice.getMixedStrides())) {
    Value first = extents.getNumber(offset);
    Value steps = compute<arith::SubIOp>(extents.getNumber(size), constant(1));
    Value span = compute<arith::MulIOp>(steps, extents.getNumber(stride));
    requireInside(first, whole, dim, isEmpty);
    requireInside(compute<arith::AddIOp>(first, span), whole, dim, isEmpty);
  }
}

template <typename OpType>
void Checker::checkTiles(OpType relayout, OpOperand &plain, OpOperand &packed) {
  DenseMap<int64_t, OpFoldResult> tiles = relayout.getDimAndTileMapping();
  ArrayRef<int64_t> order = relayout.getOuterDimsPerm();
  int64_t rank = getRank(plain.get());
  for (auto [inner, tile] : llvm::enumerate(relayout.getMixedTiles())) {
    Value size = extents.getNumber(tile);
    require(compare(CmpIPredicate::sgt, size, constant(0)), "positive tiles");
    requireEqual(size, extents.getExtent(packed.get(), rank + inner),
                 describe(packed, rank + inner) + " to equal its tile size");
  }
  // Only a padding value lets a pack make more elements than it has.
  auto pack = dyn_cast<linalg::PackOp>(op);
  bool isExact = pack && !pack.getPaddingValue();
  for (int64_t outer : llvm::seq(rank)) {
    int64_t dim = order.empty() ? outer : order[outer];
    if (!tiles.contains(dim)) {
      requireSame(plain, dim, packed, outer);
      continue;
    }
    Value count = extents.getExtent(packed.get(), outer);
    Value covered =
        compute<arith::MulIOp>(count, extents.getNumber(tiles[dim]));
    require(compare(isExact ? CmpIPredicate::eq : CmpIPredicate::sge, covered,
                    extents.getExtent(plain.get(), dim)),
            "the tiles to cover " + describe(plain, dim));
  }
}

bool Checker::run() {
  MutableArrayRef<OpOperand> operands = op->getOpOperands();
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](linalg::LinalgOp structured) { checkLoops(structured); })
      .Case<bufferization::MaterializeInDestinationOp, memref::CopyOp,
            linalg::SoftmaxOp>(
          [&](auto) { requireSameShape(operands[0], operands[1]); })
      .Case([&](linalg::PackOp pack) {
        checkTiles(pack, operands[0], operands[1]);
      })
      .Case([&](linalg::UnPackOp unpack) {
        checkTiles(unpack, operands[1], operands[0]);
      })
      .Case<tensor::CastOp, memref::CastOp>([&](Operation *) {
        auto type = cast<ShapedType>(op->getResult(0).getType());
        for (int64_t dim : llvm::seq(std::min(getRank(op->getOperand(0)),
                                              getRank(op->getResult(0)))))
          if (!type.isDynamicDim(dim))
            requireEqual(extents.getExtent(op->getOperand(0), dim),
                         constant(type.getDimSize(dim)),
                         describe(operands[0], dim) + " to be " +
                             Twine(type.getDimSize(dim)));
      })
      .Case<tensor::ExtractSliceOp, memref::SubViewOp>(
          [&](auto slice) { checkSlice(slice, operands[0]); })
      .Case([&](tensor::InsertSliceOp insert) {
        checkSlice(insert, insert.getDestMutable());
        llvm::SmallBitVector dropped = insert.getDroppedDims();
        int64_t dim = 0;
        for (auto [index, size] : llvm::enumerate(insert.getMixedSizes())) {
          if (dropped[index])
            continue;
          Value extent = extents.getExtent(insert.getSource(), dim);
          requireEqual(extent, extents.getNumber(size),
                       describe(operands[0], dim) + " to equal its slice's");
          ++dim;
        }
      })
      .Case<tensor::ExtractOp, memref::LoadOp>([&](auto read) {
        Value never = compare(CmpIPredicate::ne, constant(0), constant(0));
        for (auto [dim, index] : llvm::enumerate(read.getIndices()))
          requireInside(extents.getNumber(index), operands[0], dim, never);
      })
      .Case([&](tensor::ConcatOp concat) {
        for (OpOperand &other : operands.drop_front())
          for (int64_t dim : llvm::seq(concat.getRank()))
            if (std::cmp_not_equal(dim, concat.getDim()))
              requireSame(operands[0], dim, other, dim);
      })
      .Case<tensor::ExpandShapeOp, memref::ExpandShapeOp>([&](auto expand) {
        SmallVector<OpFoldResult> sizes = expand.getMixedOutputShape();
        for (auto [dim, group] :
             llvm::enumerate(expand.getReassociationIndices())) {
          Value product = constant(1);
          for (int64_t part : group)
            product =
                compute<arith::MulIOp>(product, extents.getNumber(sizes[part]));
          requireEqual(product, extents.getExtent(expand.getSrc(), dim),
                       describe(operands[0], dim) +
                           " to equal the product of its parts");
        }
      })
      .Case<tensor::EmptyOp, tensor::GenerateOp>([&](Operation *) {
        for (Value size : op->getOperands())
          if (!size.getDefiningOp<tensor::DimOp>())
            require(compare(CmpIPredicate::sge, extents.getNumber(size),
                            constant(0)),
                    "sizes that are not negative");
      })
      .Default([&](Operation *) {
        if (op->hasTrait<OpTrait::Elementwise>() && !operands.empty())
          for (OpOperand &other : operands.drop_back())
            requireSameShape(other, operands.back());
      });
  return isComplete;
}

static bool needsChecks(func::FuncOp function) {
  auto isDynamic = [](Type type) {
    auto buffer = dyn_cast<MemRefType>(type);
    return buffer && !buffer.hasStaticShape();
  };
  return function.isPublic() && !function.isExternal() &&
         llvm::any_of(function.getArgumentTypes(), isDynamic) &&
         llvm::none_of(function.getOps<cf::AssertOp>(), [](cf::AssertOp op) {
           return op->hasAttr(extentsAttrName);
         });
}

namespace {

struct CheckExtents : graft::impl::GraftCheckExtentsBase<CheckExtents> {
  using Base::Base;

  void runOnOperation() override {
    if (llvm::none_of(getOperation().getOps<func::FuncOp>(), needsChecks))
      return markAllAnalysesPreserved();
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isPublic() && !function.isExternal())
        markUnwrittenArguments(function);
      if (!needsChecks(function))
        continue;
      SmallVector<Operation *> ops;
      for (Operation &op : function.getOps())
        ops.push_back(&op);
      // Ops describe their results in front of themselves, so the checks go in
      // front of an op that is none of them.
      auto builder = OpBuilder::atBlockBegin(&function.front());
      OwningOpRef<arith::ConstantOp> anchor = arith::ConstantOp::create(
          builder, function.getLoc(), builder.getIndexAttr(0));
      Extents atStart(*anchor, /*isStart=*/true);
      for (Operation *op : ops) {
        // An op in another block may never run.
        if ((op->getBlock()->isEntryBlock() && Checker(atStart, op).run()) ||
            !late)
          continue;
        Extents here(op, /*isStart=*/false);
        Checker(here, op).run();
      }
      describeResults(function, atStart);
    }
  }
};

} // namespace
