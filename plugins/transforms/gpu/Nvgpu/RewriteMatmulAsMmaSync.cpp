#include "Support/Accesses.h"
#include "Support/Divergence.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "RewriteMatmulAsMmaSync.ops.inc"

using namespace mlir;
using namespace graft;

namespace {

/// The part of a matrix that one lane holds. The matrix is cut into tiles of 8
/// rows and `4 * width` columns, which are numbered down the columns. Four
/// lanes share a row of each tile, and each takes `width` adjacent elements of
/// it.
struct Fragment {
  Value matrix;
  int64_t tilesDown, tilesAcross, width;
  /// The right factor is laid out as its transpose.
  bool isTransposed = false;

  int64_t getNumTiles() const { return tilesDown * tilesAcross; }

  /// The position in the lane's vector of each of its elements.
  SmallVector<std::array<int64_t, 2>> getPositions() const {
    SmallVector<std::array<int64_t, 2>> positions;
    for (int64_t tile : llvm::seq(getNumTiles()))
      for (int64_t element : llvm::seq(width))
        positions.push_back({tile, element});
    return positions;
  }

  SmallVector<Value> buildIndices(ImplicitLocOpBuilder &b, Value lane,
                                  std::array<int64_t, 2> position) const {
    auto [tile, element] = position;
    AffineExpr id = b.getAffineSymbolExpr(0);
    AffineExpr row = id.floorDiv(4) + tile % tilesDown * 8;
    AffineExpr column =
        (id % 4) * width + element + tile / tilesDown * 4 * width;
    if (isTransposed)
      std::swap(row, column);
    SmallVector<Value> indices;
    for (AffineExpr index : {row, column})
      indices.push_back(
          affine::makeComposedAffineApply(b, b.getLoc(), index, {lane}));
    return indices;
  }

  Value load(ImplicitLocOpBuilder &b, Value lane) const {
    SmallVector<Value> elements;
    for (auto position : getPositions())
      elements.push_back(
          memref::LoadOp::create(b, matrix, buildIndices(b, lane, position)));
    Value held = vector::BroadcastOp::create(
        b, VectorType::get({getNumTiles(), width}, elements[0].getType()),
        elements[0]);
    for (auto [element, position] : llvm::zip(elements, getPositions()))
      held = vector::InsertOp::create(b, element, held, ArrayRef(position));
    return held;
  }

  void store(ImplicitLocOpBuilder &b, Value lane, Value held) const {
    SmallVector<Value> elements;
    for (auto position : getPositions())
      elements.push_back(
          vector::ExtractOp::create(b, held, ArrayRef(position)));
    for (auto [element, position] : llvm::zip(elements, getPositions()))
      memref::StoreOp::create(b, element, matrix,
                              buildIndices(b, lane, position));
  }
};

} // namespace

/// The K of the instruction that computes `op`.
static Result<int64_t> matchInstruction(linalg::MatmulOp op,
                                        const Target &target) {
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return target.refuse("expected a matmul on buffers, got one on tensors");
  if (op.hasUserDefinedMaps())
    return target.refuse("expected the default indexing maps, got others");
  Type element = getElementTypeOrSelf(op->getOperand(0));
  int64_t depth = element.isF16() ? 16 : 4;
  bool isUniform = llvm::all_of(op->getOperands(), [&](Value operand) {
    return getElementTypeOrSelf(operand) == element;
  });
  if (!isUniform || !(element.isF16() || element.isF32()) ||
      !llvm::equal(op.getStaticLoopRanges(), ArrayRef<int64_t>{16, 8, depth}))
    return target.refuse("expected 16x8x16 on f16 or 16x8x4 on f32, got ")
           << op->getOperandTypes();
  return depth;
}

static Outcome requireWholeWarps(linalg::MatmulOp op, const Target &target) {
  std::optional<std::array<int64_t, 3>> block = getStaticBlockSize(op);
  if (block && llvm::product_of(*block) % lanesPerWarp != 0)
    return target.refuse("expected a block of whole warps, got " +
                         Twine(llvm::product_of(*block)) + " threads");
  if (Operation *control = findThreadDependentControl(op, Among::Lanes)) {
    Outcome refusal = target.refuse(
        "expected every lane of a warp to reach the op, got a lane-dependent "
        "condition or loop");
    refusal.attachNote(control->getLoc()) << "this op tells the lanes apart";
    return refusal;
  }
  for (Value buffer : op->getOperands())
    if (dependsOnThread(buffer, Among::Lanes) ||
        isThreadPrivate(getUnderlyingBuffer(buffer)))
      return target.refuse("expected buffers that the lanes of a warp share, "
                           "got one for each lane");
  return Outcome::success();
}

static Value buildLane(ImplicitLocOpBuilder &b, Operation *op) {
  std::optional<std::array<int64_t, 3>> block = getStaticBlockSize(op);
  bool isInKernel = op->getParentOfType<gpu::LaunchOp>() ||
                    op->getParentOfType<gpu::GPUFuncOp>();
  if (block ? block->front() == lanesPerWarp : !isInKernel)
    return gpu::ThreadIdOp::create(b, gpu::Dimension::x);
  if (block)
    return buildLinearThreadId(b, b.getLoc(), *block, lanesPerWarp);
  return gpu::LaneIdOp::create(b, /*upper_bound=*/nullptr);
}

Outcome ops::RewriteMatmulAsMmaSyncOp::applyToOne(TransformRewriter &rewriter,
                                                  linalg::MatmulOp op,
                                                  ResultList &,
                                                  Target &target) {
  GRAFT_TRY(int64_t depth, matchInstruction(op, target));
  Value sum = op.getOutputs().front();
  if (target.checksMeaning()) {
    for (Value factor : op.getInputs())
      if (mayAliasInSameIteration(factor, sum, ArgumentAliasing::Distinct))
        return target.refuse("expected a result apart from the factors, got "
                             "one that may overlap them");
    GRAFT_CHECK(requireWholeWarps(op, target));
  }

  // A register of 32 bits holds one TF32 factor, or two halves.
  bool isTf32 = getElementTypeOrSelf(sum).isF32();
  int64_t width = isTf32 ? 1 : 2, across = depth / (4 * width);
  Fragment left{op.getInputs()[0], 2, across, width};
  Fragment right{op.getInputs()[1], 1, across, width, /*isTransposed=*/true};
  Fragment result{sum, 2, 1, 2};

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value lane = buildLane(b, op);
  std::array held = {left.load(b, lane), right.load(b, lane),
                     result.load(b, lane)};
  result.store(b, lane,
               nvgpu::MmaSyncOp::create(b, held[0], held[1], held[2],
                                        ArrayRef<int64_t>{16, 8, depth},
                                        isTf32));
  rewriter.eraseOp(op);
  return Outcome::success();
}
