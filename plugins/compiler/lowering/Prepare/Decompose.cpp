// Rewrites the tensor ops that cannot be bufferized, or have no lowering to
// loops, in terms of ops that can.

#include "Prepare/Decompose.h"

#include "Passes.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTDECOMPOSE
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// Replaces `op` with a tensor of the extents of `like`, whose elements
/// `element` computes from their indices.
static void generate(RewriterBase &rewriter, Operation *op, Value like,
                     function_ref<Value(OpBuilder &, ValueRange)> element) {
  rewriter.replaceOpWithNewOp<tensor::GenerateOp>(
      op, op->getResult(0).getType(),
      tensor::createDynamicDimValues(rewriter, op->getLoc(), like),
      [&](OpBuilder &builder, Location loc, ValueRange indices) {
        tensor::YieldOp::create(builder, loc, element(builder, indices));
      });
}

/// Marks the loops that were put between `previous` and `next`.
static void markParallel(Operation *previous, Operation *next) {
  for (Operation *op = next->getPrevNode(); op != previous;
       op = op->getPrevNode())
    op->walk([](scf::ForOp loop) {
      loop->setAttr(graft::parallelAttrName, UnitAttr::get(loop.getContext()));
    });
}

/// MLIR's own lowering takes neither dynamic tiles nor every dynamic extent.
static void decompose(RewriterBase &rewriter, linalg::PackOp op) {
  Location loc = op.getLoc();
  size_t rank = op.getSourceRank();
  generate(rewriter, op, op.getDest(), [&](OpBuilder &b, ValueRange indices) {
    SmallVector<Value> from(indices.take_front(rank));
    if (!op.getOuterDimsPerm().empty())
      applyPermutationToVector(from,
                               invertPermutationVector(op.getOuterDimsPerm()));
    ArithBuilder arith(b, loc);
    Value isInside = arith::ConstantIntOp::create(b, loc, 1, 1);
    for (auto [dim, tile, inner] :
         llvm::zip(op.getInnerDimsPos(), op.getMixedTiles(),
                   indices.slice(rank, op.getInnerDimsPos().size()))) {
      from[dim] = arith.add(
          arith.mul(from[dim], getValueOrCreateConstantIndexOp(b, loc, tile)),
          inner);
      isInside = arith._and(
          isInside, arith.slt(from[dim], b.createOrFold<tensor::DimOp>(
                                             loc, op.getSource(), dim)));
    }
    auto read = [&](OpBuilder &at) -> Value {
      return tensor::ExtractOp::create(at, loc, op.getSource(), from);
    };
    if (!op.getPaddingValue())
      return read(b);
    return Value(scf::IfOp::create(
                     b, loc, isInside,
                     [&](OpBuilder &at, Location) {
                       scf::YieldOp::create(at, loc, read(at));
                     },
                     [&](OpBuilder &at, Location) {
                       scf::YieldOp::create(at, loc, op.getPaddingValue());
                     })
                     .getResult(0));
  });
}

static void decompose(RewriterBase &rewriter, linalg::UnPackOp op) {
  Location loc = op.getLoc();
  generate(rewriter, op, op.getDest(), [&](OpBuilder &b, ValueRange indices) {
    SmallVector<Value> from(indices);
    SmallVector<Value> inner;
    for (auto [dim, tile] :
         llvm::zip(op.getInnerDimsPos(), op.getMixedTiles())) {
      Value size = getValueOrCreateConstantIndexOp(b, loc, tile);
      inner.push_back(arith::RemUIOp::create(b, loc, from[dim], size));
      from[dim] = arith::DivUIOp::create(b, loc, from[dim], size);
    }
    if (!op.getOuterDimsPerm().empty())
      applyPermutationToVector(from, op.getOuterDimsPerm());
    from.append(inner);
    return tensor::ExtractOp::create(b, loc, op.getSource(), from);
  });
}

/// Where the element at `indices` of a gathered tensor lies in the whole, which
/// has `rank` dimensions.
static SmallVector<Value> locate(OpBuilder &b, Location loc, ValueRange indices,
                                 TypedValue<RankedTensorType> coordinates,
                                 ArrayRef<int64_t> dims, int64_t rank) {
  int64_t numLeading = coordinates.getType().getRank() - 1;
  ValueRange rest = indices.drop_front(numLeading);
  bool keepsUnitDims = std::ssize(rest) == rank;
  SmallVector<Value> place;
  for (int64_t dim = 0; dim < rank; ++dim) {
    const auto *found = llvm::find(dims, dim);
    if (found == dims.end()) {
      place.push_back(rest.front());
    } else {
      SmallVector<Value> at(indices.take_front(numLeading));
      at.push_back(
          arith::ConstantIndexOp::create(b, loc, found - dims.begin()));
      place.push_back(getValueOrCreateCastToIndexLike(
          b, loc, b.getIndexType(),
          tensor::ExtractOp::create(b, loc, coordinates, at)));
    }
    if (found == dims.end() || keepsUnitDims)
      rest = rest.drop_front();
  }
  return place;
}

static void decompose(RewriterBase &rewriter, tensor::GatherOp op) {
  Location loc = op.getLoc();
  SmallVector<Value> extents =
      tensor::createDynamicDimValues(rewriter, loc, op.getIndices());
  for (int64_t dim : llvm::seq(op.getSourceType().getRank()))
    if (op.getSourceType().isDynamicDim(dim) &&
        !llvm::is_contained(op.getGatherDims(), dim))
      extents.push_back(
          tensor::DimOp::create(rewriter, loc, op.getSource(), dim));
  rewriter.replaceOpWithNewOp<tensor::GenerateOp>(
      op, op.getType(), extents,
      [&](OpBuilder &b, Location, ValueRange indices) {
        Value element = tensor::ExtractOp::create(
            b, loc, op.getSource(),
            locate(b, loc, indices, op.getIndices(), op.getGatherDims(),
                   op.getSourceType().getRank()));
        tensor::YieldOp::create(b, loc, element);
      });
}

static void decompose(RewriterBase &rewriter, tensor::ScatterOp op) {
  Location loc = op.getLoc();
  SmallVector<Value> extents = getValueOrCreateConstantIndexOp(
      rewriter, loc, tensor::getMixedSizes(rewriter, loc, op.getSource()));
  auto repeat = [&](int64_t value) {
    return SmallVector<Value>(
        extents.size(), arith::ConstantIndexOp::create(rewriter, loc, value));
  };
  SmallVector<Value> zeros = repeat(0);
  SmallVector<Value> ones = repeat(1);
  scf::LoopNest nest = scf::buildLoopNest(
      rewriter, loc, zeros, extents, ones, op.getDest(),
      [&](OpBuilder &b, Location, ValueRange indices, ValueRange dest) {
        Value element =
            tensor::ExtractOp::create(b, loc, op.getSource(), indices);
        return scf::ValueVector{tensor::InsertOp::create(
            b, loc, element, dest.front(),
            locate(b, loc, indices, op.getIndices(), op.getScatterDims(),
                   op.getDestType().getRank()))};
      });
  rewriter.replaceOp(op, nest.results);
}

static void decompose(RewriterBase &rewriter, linalg::SoftmaxOp op) {
  Location loc = op.getLoc();
  Value buffer = op.getOutput();
  bool hasBuffers = op.hasPureBufferSemantics();
  // MLIR decomposes it only on tensors.
  if (hasBuffers) {
    ShapedType type = op.getInputOperandType();
    Value input = bufferization::ToTensorOp::create(
        rewriter, loc,
        RankedTensorType::get(type.getShape(), type.getElementType()),
        op.getInput(), /*restrict=*/true, /*writable=*/false);
    op.getInputMutable().set(input);
    op.getOutputMutable().set(tensor::EmptyOp::create(
        rewriter, loc, tensor::getMixedSizes(rewriter, loc, input),
        type.getElementType()));
  }
  // It also takes the init to have the input's type.
  Type declared = op.getOutput().getType();
  op.getOutputMutable().set(rewriter.createOrFold<tensor::CastOp>(
      loc, op.getInput().getType(), op.getOutput()));
  SmallVector<Value> results =
      op.decomposeOperation(rewriter).value_or(SmallVector<Value>());
  if (results.empty())
    return;
  if (!hasBuffers)
    return rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                                      loc, declared, results.front()));
  bufferization::MaterializeInDestinationOp::create(
      rewriter, loc, Type(), results.front(), buffer, /*restrict=*/false,
      /*writable=*/true);
  rewriter.eraseOp(op);
}

/// MLIR's decomposition `lower` reads its loops' bounds off the types. So an op
/// with dynamic extents is first cut into pieces of one iteration. An op that
/// `lower` refuses stays, and is named later.
template <typename OpT>
static void decomposeWinograd(RewriterBase &rewriter, OpT op,
                              FailureOr<Operation *> (*lower)(RewriterBase &,
                                                              OpT)) {
  if (!llvm::all_of(op->getOperandTypes(), [](Type type) {
        return cast<ShapedType>(type).hasStaticShape();
      })) {
    SmallVector<OpFoldResult> ones(op.getLoopIteratorTypes().size(),
                                   rewriter.getIndexAttr(1));
    // Its domain lists the two dimensions of a tile too, which every piece
    // computes whole.
    size_t within = isa<linalg::WinogradFilterTransformOp>(op) ? 1 : 0;
    ones[within] = ones[within + 1] = rewriter.getIndexAttr(0);
    FailureOr<scf::SCFTilingResult> tiled = scf::tileUsingSCF(
        rewriter, op, scf::SCFTilingOptions().setTileSizes(ones));
    if (failed(tiled))
      return;
    rewriter.replaceOp(op, tiled->replacements);
    op = cast<OpT>(tiled->tiledOps.front());
    rewriter.setInsertionPoint(op);
  }
  std::ignore = lower(rewriter, op);
}

/// MLIR lowers math.isinf and math.isnormal for few targets.
static void classify(RewriterBase &rewriter, Operation *op) {
  Location loc = op->getLoc();
  Value size = math::AbsFOp::create(rewriter, loc, op->getOperand(0));
  const llvm::fltSemantics &semantics =
      cast<FloatType>(getElementTypeOrSelf(size)).getFloatSemantics();
  auto compare = [&](arith::CmpFPredicate predicate, const APFloat &bound) {
    return arith::CmpFOp::create(
        rewriter, loc, predicate, size,
        createScalarOrSplatConstant(rewriter, loc, size.getType(), bound));
  };
  APFloat largest = APFloat::getLargest(semantics);
  if (isa<math::IsInfOp>(op))
    return rewriter.replaceOp(op, compare(arith::CmpFPredicate::OGT, largest));
  Value isFinite = compare(arith::CmpFPredicate::OLE, largest);
  rewriter.replaceOpWithNewOp<arith::AndIOp>(
      op, isFinite,
      compare(arith::CmpFPredicate::OGE,
              APFloat::getSmallestNormalized(semantics)));
}

static void decompose(RewriterBase &rewriter, Operation *op) {
  // Each iteration of their loops makes its own part of the result.
  bool makesParallelLoops =
      isa<tensor::ScatterOp, linalg::WinogradFilterTransformOp,
          linalg::WinogradInputTransformOp, linalg::WinogradOutputTransformOp>(
          op);
  Operation *previous = makesParallelLoops ? op->getPrevNode() : nullptr;
  Operation *next = makesParallelLoops ? op->getNextNode() : nullptr;
  rewriter.setInsertionPoint(op);
  llvm::TypeSwitch<Operation *>(op)
      .Case<linalg::PackOp, linalg::UnPackOp, linalg::SoftmaxOp,
            tensor::GatherOp, tensor::ScatterOp>(
          [&](auto known) { decompose(rewriter, known); })
      .Case([&](linalg::WinogradFilterTransformOp filter) {
        decomposeWinograd(rewriter, filter,
                          linalg::decomposeWinogradFilterTransformOp);
      })
      .Case([&](linalg::WinogradInputTransformOp input) {
        decomposeWinograd(rewriter, input,
                          linalg::decomposeWinogradInputTransformOp);
      })
      .Case([&](linalg::WinogradOutputTransformOp output) {
        decomposeWinograd(rewriter, output,
                          linalg::decomposeWinogradOutputTransformOp);
      })
      .Case([&](ml_program::GlobalLoadConstOp load) {
        rewriter.replaceOpWithNewOp<ml_program::GlobalLoadOp>(
            load, load.getType(), load.getGlobal());
      })
      .Case<math::IsInfOp, math::IsNormalOp>([&](Operation *) {
        if (!isa<TensorType>(op->getResult(0).getType()))
          classify(rewriter, op);
      })
      .Case([&](linalg::MapOp map) { graft::exposeInitRead(rewriter, map); })
      .Case([&](ub::PoisonOp poison) {
        if (auto type = dyn_cast<RankedTensorType>(poison.getType());
            type && type.hasStaticShape())
          rewriter.replaceOpWithNewOp<tensor::EmptyOp>(poison, type,
                                                       ValueRange());
      })
      .Case([&](tensor::BitcastOp bitcast) {
        if (!getElementTypeOrSelf(bitcast).isSignlessIntOrFloat() ||
            !getElementTypeOrSelf(bitcast.getSource()).isSignlessIntOrFloat())
          return;
        Type type = getElementTypeOrSelf(bitcast);
        Location loc = bitcast.getLoc();
        Value source = bitcast.getSource();
        if (!isa<RankedTensorType>(source.getType()))
          return;
        Value mapped =
            linalg::MapOp::create(
                rewriter, loc, source,
                tensor::EmptyOp::create(
                    rewriter, loc, tensor::getMixedSizes(rewriter, loc, source),
                    type),
                [&](OpBuilder &b, Location, ValueRange elements) {
                  Value bits =
                      arith::BitcastOp::create(b, loc, type, elements.front());
                  linalg::YieldOp::create(b, loc, bits);
                })
                ->getResult(0);
        rewriter.replaceOp(bitcast, rewriter.createOrFold<tensor::CastOp>(
                                        loc, bitcast.getType(), mapped));
      });
  if (next)
    markParallel(previous, next);
}

namespace {

struct Decompose : graft::impl::GraftDecomposeBase<Decompose> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    if (auto module = dyn_cast<ModuleOp>(getOperation());
        module && failed(graft::lowerState(rewriter, module)))
      return signalPassFailure();
    getOperation()->walk([&](Operation *op) { decompose(rewriter, op); });
    graft::bypassEmptyTensors(rewriter, getOperation());
  }
};

} // namespace
