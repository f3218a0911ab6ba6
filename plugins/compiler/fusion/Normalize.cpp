#include "Normalize.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

static bool hasDynamicShape(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

TensorSizes::Sizes TensorSizes::get(OpBuilder &builder, Value tensor) const {
  auto found = known.find(tensor);
  return found != known.end()
             ? found->second
             : tensor::getMixedSizes(builder, tensor.getLoc(), tensor);
}

void TensorSizes::learn(RewriterBase &rewriter, Operation *op) {
  // An erased op's address may be in use again.
  for (Value result : op->getResults())
    known.erase(result);
  if (llvm::none_of(op->getResultTypes(), hasDynamicShape))
    return;
  rewriter.setInsertionPoint(op);
  ReifiedRankedShapedTypeDims shapes;
  if (auto styled = dyn_cast<DestinationStyleOpInterface>(op)) {
    for (OpResult result : op->getResults())
      shapes.push_back(get(rewriter, styled.getTiedOpOperand(result)->get()));
  } else if (isa<tensor::CastOp>(op) &&
             isa<RankedTensorType>(op->getOperand(0).getType())) {
    shapes.push_back(get(rewriter, op->getOperand(0)));
  } else {
    Operation *last = op->getPrevNode();
    if (op->getName().getDialectNamespace() != "tensor" ||
        failed(reifyResultShapes(rewriter, op, shapes)))
      return;
    // The op describes its result by the extents of its operands.
    for (Operation *built = op->getPrevNode(); built != last;) {
      auto dim =
          dyn_cast<tensor::DimOp>(std::exchange(built, built->getPrevNode()));
      if (!dim || !dim.getConstantIndex() || !known.contains(dim.getSource()))
        continue;
      llvm::replace(shapes.front(), OpFoldResult(dim.getResult()),
                    known.at(dim.getSource())[*dim.getConstantIndex()]);
      resolve(rewriter, dim);
    }
  }
  for (auto [result, shape] : llvm::zip(op->getResults(), shapes))
    known[result] = shape;
}

void TensorSizes::resolve(RewriterBase &rewriter, Operation *op) const {
  op->walk([&](tensor::DimOp dim) {
    std::optional<int64_t> index = dim.getConstantIndex();
    auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
    if (!index || !type || *index < 0 || *index >= type.getRank() ||
        (type.isDynamicDim(*index) && !known.contains(dim.getSource())))
      return;
    rewriter.setInsertionPoint(dim);
    OpFoldResult size = type.isDynamicDim(*index)
                            ? known.at(dim.getSource())[*index]
                            : rewriter.getIndexAttr(type.getDimSize(*index));
    rewriter.replaceOp(
        dim, getValueOrCreateConstantIndexOp(rewriter, dim.getLoc(), size));
  });
}

TensorSizes::Sizes TensorSizes::getTyped(OpBuilder &builder,
                                         Value tensor) const {
  Sizes sizes = get(builder, tensor);
  for (auto [size, extent] :
       llvm::zip(sizes, cast<ShapedType>(tensor.getType()).getShape()))
    size =
        ShapedType::isStatic(extent)
            ? OpFoldResult(builder.getIndexAttr(extent))
            : getValueOrCreateConstantIndexOp(builder, tensor.getLoc(), size);
  return sizes;
}

Value TensorSizes::createEmptyLike(OpBuilder &builder, Value tensor) const {
  return tensor::EmptyOp::create(
      builder, tensor.getLoc(), tensor.getType(),
      decomposeMixedValues(getTyped(builder, tensor)).second);
}

bool graft::isPureStructured(Operation *op) {
  auto structured = dyn_cast<LinalgOp>(op);
  return structured && structured.hasPureTensorSemantics() &&
         llvm::all_of(*structured.getBlock(), [](Operation &inner) {
           return isMemoryEffectFree(&inner) &&
                  !inner.walk([](LinalgOp) { return WalkResult::interrupt(); })
                       .wasInterrupted();
         });
}

bool graft::isElementwiseWrite(LinalgOp op) {
  return op.getNumReductionLoops() == 0 &&
         llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
           return op.getMatchingIndexingMap(&init).isPermutation();
         });
}

void graft::eraseDeadOps(RewriterBase &rewriter, Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      rewriter.eraseOp(&op);
}

bool graft::hasPlainMaps(LinalgOp op) {
  return llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
    // isProjectedPermutation refuses more indices than there are loops.
    return llvm::all_of(map.getResults(), [&](AffineExpr index) {
      return index == 0 || (isa<AffineDimExpr>(index) &&
                            llvm::count(map.getResults(), index) == 1);
    });
  });
}

bool graft::hasKnownLoops(LinalgOp op) {
  return op.getNumLoops() == 0 || op.getShapesToLoopsMap();
}

bool graft::isDataMovement(LinalgOp op) {
  return op.getBlock()->without_terminator().empty() &&
         op.getNumDpsInputs() <= 1;
}

bool graft::mayWriteMemory(Operation *op) {
  return !isa<cf::AssertOp>(op) && !wouldOpBeTriviallyDead(op);
}

SmallVector<NamedAttribute> graft::getOwnAttributes(LinalgOp op) {
  return llvm::filter_to_vector(
      op->getDiscardableAttrs(), [](NamedAttribute attribute) {
        return attribute.getName() !=
               linalg::LinalgDialect::kMemoizedIndexingMapsAttrName;
      });
}

SmallVector<Block *> graft::collectFusibleBlocks(Operation *function) {
  SmallVector<Block *> blocks;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != function &&
        !isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp>(op))
      return WalkResult::skip();
    for (Region &region : op->getRegions())
      if (region.hasOneBlock())
        blocks.push_back(&region.front());
    return WalkResult::advance();
  });
  std::ranges::reverse(blocks);
  return blocks;
}

bool graft::isTopLevel(Block &block) {
  return isa<FunctionOpInterface>(block.getParentOp());
}

bool graft::isComputed(Value tensor) {
  auto producer = tensor.getDefiningOp<LinalgOp>();
  return producer && isElementwiseWrite(producer);
}

linalg::GenericOp
graft::createGenerator(RewriterBase &rewriter, TensorSizes &sizes,
                       Operation *op,
                       function_ref<Value(OpBuilder &, ValueRange)> element) {
  rewriter.setInsertionPoint(op);
  Value init = sizes.createEmptyLike(rewriter, op->getResult(0));
  sizes.learn(rewriter, init.getDefiningOp());
  rewriter.setInsertionPoint(op);
  int64_t rank = cast<ShapedType>(init.getType()).getRank();
  auto generic = linalg::GenericOp::create(
      rewriter, op->getLoc(), init.getType(), ValueRange(), init,
      rewriter.getMultiDimIdentityMap(rank),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [&](OpBuilder &b, Location loc, ValueRange) {
        SmallVector<Value> indices;
        for (int64_t dim : llvm::seq(rank))
          indices.push_back(linalg::IndexOp::create(b, loc, dim));
        linalg::YieldOp::create(b, loc, element(b, indices));
      });
  eraseDeadOps(rewriter, *generic.getBody());
  sizes.learn(rewriter, generic);
  return generic;
}

namespace {

class Normalizer {
public:
  Normalizer(RewriterBase &rewriter, TensorSizes &sizes)
      : rewriter(rewriter), sizes(sizes) {}

  void visit(Operation *op) {
    if (isa<tensor::DimOp>(op))
      return sizes.resolve(rewriter, op);
    sizes.resolve(rewriter, op);
    sizes.learn(rewriter, op);
    rewriter.setInsertionPoint(op);
    llvm::TypeSwitch<Operation *>(op)
        .Case<arith::ConstantOp, tensor::SplatOp, tensor::GenerateOp,
              tensor::PadOp, tensor::ReshapeOp, LinalgOp>(
            [&](auto known) { rewrite(known); });
  }

private:
  using Element = function_ref<Value(OpBuilder &, ValueRange indices)>;

  void replace(Operation *op, Operation *replacement) {
    sizes.learn(rewriter, replacement);
    rewriter.replaceOp(op, replacement);
  }

  /// Replaces `op` with a linalg.generic that has no inputs.
  void generate(Operation *op, Element element) {
    replace(op, createGenerator(rewriter, sizes, op, element));
  }

  static Value cloneBody(OpBuilder &b, Block &body, ValueRange indices) {
    IRMapping mapping;
    mapping.map(body.getArguments(), indices);
    for (Operation &op : body.without_terminator())
      b.clone(op, mapping);
    return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
  }

  void splat(Operation *op, Value scalar) {
    for (Operation *user : llvm::make_early_inc_range(op->getUsers()))
      if (isa<tensor::ExtractOp>(user))
        rewriter.replaceAllUsesWith(user->getResult(0), scalar);
    generate(op, [&](OpBuilder &, ValueRange) { return scalar; });
  }

  void rewrite(arith::ConstantOp op) {
    auto value = dyn_cast<SplatElementsAttr>(op.getValue());
    if (value && isa<RankedTensorType>(op.getType()) &&
        value.getElementType().isSignlessIntOrIndexOrFloat())
      splat(op, arith::ConstantOp::create(rewriter, op.getLoc(),
                                          value.getSplatValue<TypedAttr>()));
  }

  void rewrite(tensor::SplatOp op) { splat(op, op.getInput()); }

  void rewrite(tensor::GenerateOp op) {
    generate(op, [&](OpBuilder &b, ValueRange indices) {
      return cloneBody(b, op.getBody().front(), indices);
    });
  }

  void rewrite(tensor::PadOp op) {
    Location loc = op.getLoc();
    SmallVector<Value> lows =
        getValueOrCreateConstantIndexOp(rewriter, loc, op.getMixedLowPad());
    SmallVector<Value> extents = getValueOrCreateConstantIndexOp(
        rewriter, loc, sizes.get(rewriter, op.getSource()));
    llvm::SmallBitVector padded = op.getPaddedDims();
    generate(op, [&](OpBuilder &b, ValueRange indices) {
      SmallVector<Value> from(indices);
      Value isInside = arith::ConstantIntOp::create(b, loc, 1, 1);
      for (unsigned dim : padded.set_bits()) {
        from[dim] = b.createOrFold<arith::SubIOp>(loc, from[dim], lows[dim]);
        isInside = b.createOrFold<arith::AndIOp>(
            loc,
            arith::CmpIOp::create(b, loc, arith::CmpIPredicate::ult, from[dim],
                                  extents[dim]),
            isInside);
      }
      auto read = [&](OpBuilder &at, Location) {
        Value element =
            tensor::ExtractOp::create(at, loc, op.getSource(), from);
        scf::YieldOp::create(at, loc, element);
      };
      auto pad = [&](OpBuilder &at, Location) {
        scf::YieldOp::create(at, loc, cloneBody(at, *op.getBody(), indices));
      };
      return scf::IfOp::create(b, loc, isInside, read, pad).getResult(0);
    });
  }

  /// Goes through rank 1, so that no buffer has to hold the shape.
  void rewrite(tensor::ReshapeOp op) {
    auto from = dyn_cast<RankedTensorType>(op.getSource().getType());
    auto to = dyn_cast<RankedTensorType>(op.getType());
    if (!from || !to || from.getRank() == 0 || to.getRank() == 0 ||
        from.hasStaticShape() != to.hasStaticShape())
      return;
    Location loc = op.getLoc();
    SmallVector<OpFoldResult> shape;
    for (auto [dim, extent] : llvm::enumerate(to.getShape())) {
      if (ShapedType::isStatic(extent)) {
        shape.push_back(rewriter.getIndexAttr(extent));
        continue;
      }
      Value at = arith::ConstantIndexOp::create(rewriter, loc, dim);
      shape.push_back(getValueOrCreateCastToIndexLike(
          rewriter, loc, rewriter.getIndexType(),
          rewriter.createOrFold<tensor::ExtractOp>(loc, op.getShape(), at)));
    }
    auto together = [](RankedTensorType type) {
      return SmallVector<ReassociationIndices>{
          llvm::to_vector<2>(llvm::seq(type.getRank()))};
    };
    Value value = op.getSource();
    if (from.getRank() > 1) {
      value =
          tensor::CollapseShapeOp::create(rewriter, loc, value, together(from));
      sizes.learn(rewriter, value.getDefiningOp());
    }
    rewriter.setInsertionPoint(op);
    if (to.getRank() == 1)
      return rewriter.replaceOp(op, value);
    replace(op, tensor::ExpandShapeOp::create(rewriter, loc, to, value,
                                              together(to), shape));
  }

  void rewrite(LinalgOp op) {
    if (!isPureStructured(op) || op.getNumReductionLoops() == 0)
      return;
    for (OpOperand &init : op.getDpsInitsMutable()) {
      Value first = init.get();
      auto producer = first.getDefiningOp<LinalgOp>();
      // A sum that goes on from another needs no buffer of its own.
      if (first.getDefiningOp<tensor::EmptyOp>() ||
          (producer && !isElementwiseWrite(producer) && first.hasOneUse()) ||
          (!isTopLevel(*op->getBlock()) && !isComputed(first)))
        continue;
      rewriter.setInsertionPoint(op);
      Value empty = sizes.createEmptyLike(rewriter, op.getTiedOpResult(&init));
      sizes.learn(rewriter, empty.getDefiningOp());
      rewriter.setInsertionPoint(op);
      auto copy = linalg::CopyOp::create(rewriter, op.getLoc(), first, empty);
      sizes.learn(rewriter, copy);
      rewriter.modifyOpInPlace(op, [&] { init.set(copy.getResult(0)); });
    }
  }

  RewriterBase &rewriter;
  TensorSizes &sizes;
};

} // namespace

void graft::normalize(RewriterBase &rewriter, Block &block,
                      TensorSizes &sizes) {
  eraseDeadOps(rewriter, block);
  Normalizer normalizer(rewriter, sizes);
  for (Operation &op : llvm::make_early_inc_range(block))
    normalizer.visit(&op);
}
