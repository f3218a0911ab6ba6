#include "Kernel/SharedTile.h"

#include "graft/Types.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;
using namespace graft;

/// The widest access of one thread.
constexpr int64_t accessBytes = 16;

SharedTile::SharedTile(Footprint footprint, int64_t numThreads)
    : box(std::move(footprint)), numThreads(numThreads),
      elementBytes(
          graft::getElementBytes(box.read.getVectorType().getElementType())),
      width(std::gcd(accessBytes / elementBytes, box.shape.back())),
      order(llvm::to_vector(llvm::seq<int64_t>(box.shape.size()))) {
  SmallVector<int64_t> extents = getReadExtents(box.read);
  auto *widest = llvm::max_element(extents);
  bool isTransposed = *widest > extents.back();
  if (isTransposed) {
    auto *moved = order.begin() + (widest - extents.begin());
    std::rotate(moved, moved + 1, order.end());
  }
  shape = applyPermutation(box.shape, order);
  // A transposed piece goes down a column. A longer row spreads the columns
  // that a warp stores over more banks, and keeps each row aligned.
  if (isTransposed)
    shape.back() += accessBytes / elementBytes;
}

int64_t SharedTile::getNumPieces() const {
  return computeProduct(box.shape) / width;
}

int64_t SharedTile::getNumRounds() const {
  return llvm::divideCeilSigned(getNumPieces(), numThreads);
}

bool SharedTile::isReused(int64_t numIterations) const {
  return computeProduct(getReadExtents(box.read)) * numThreads * numIterations >
         computeProduct(box.shape);
}

AffineMap SharedTile::getBoxOrder() {
  return AffineMap::getPermutationMap(invertPermutationVector(order),
                                      box.read.getContext());
}

void SharedTile::allocate(OpBuilder &builder, SymbolTable &symbols) {
  Location loc = box.read.getLoc();
  auto type = MemRefType::get(
      shape, box.read.getVectorType().getElementType(), AffineMap(),
      gpu::AddressSpaceAttr::get(loc.getContext(),
                                 gpu::AddressSpace::Workgroup));
  OpBuilder::InsertionGuard guard(builder);
  OpBuilder::InsertPoint inKernel = builder.saveInsertionPoint();
  builder.setInsertionPointToStart(&symbols.getOp()->getRegion(0).front());
  auto global = memref::GlobalOp::create(
      builder, loc, "tile", builder.getStringAttr("private"), type,
      builder.getUnitAttr(), /*constant=*/false,
      builder.getI64IntegerAttr(accessBytes));
  StringAttr name = symbols.insert(global);
  builder.restoreInsertionPoint(inKernel);
  buffer = memref::GetGlobalOp::create(builder, loc, type, name);
}

/// Each result of `map` as a value.
static SmallVector<Value> evaluate(OpBuilder &builder, Location loc,
                                   AffineMap map, ValueRange operands) {
  SmallVector<Value> values;
  for (unsigned i : llvm::seq(map.getNumResults()))
    values.push_back(affine::AffineApplyOp::create(builder, loc,
                                                   map.getSubMap(i), operands));
  return values;
}

SmallVector<Value> SharedTile::locatePiece(OpBuilder &builder, Value number) {
  SmallVector<int64_t> counts = box.shape;
  counts.back() /= width;
  SmallVector<AffineExpr> position =
      delinearize(builder.getAffineDimExpr(0), computeStrides(counts));
  position.back() = position.back() * width;
  return evaluate(builder, box.read.getLoc(),
                  AffineMap::get(1, 0, position, builder.getContext()), number);
}

static Value createIndex(OpBuilder &builder, Location loc, int64_t value) {
  return arith::ConstantIndexOp::create(builder, loc, value);
}

void SharedTile::load(OpBuilder &builder, Value thread) {
  vector::TransferReadOp read = box.read;
  Location loc = read.getLoc();
  SmallVector<Value> origin =
      evaluate(builder, loc, box.origin, box.originOperands);
  SmallVector<bool> inBounds(box.shape.size(), true);
  for (auto [i, index] : llvm::enumerate(read.getPermutationMap().getResults()))
    if (auto dim = dyn_cast<AffineDimExpr>(index))
      inBounds[dim.getPosition()] = read.isDimInBounds(i);
  SmallVector<int64_t> pieceShape(box.shape.size(), 1);
  pieceShape.back() = width;

  for (int64_t first = 0; first < getNumPieces(); first += numThreads) {
    Value number = arith::AddIOp::create(builder, loc, thread,
                                         createIndex(builder, loc, first));
    // A thread with no piece in the last round loads one that it will not
    // store.
    if (first + numThreads > getNumPieces())
      number = arith::MinUIOp::create(
          builder, loc, number, createIndex(builder, loc, getNumPieces() - 1));
    SmallVector<Value> indices = locatePiece(builder, number);
    for (auto [index, start] : llvm::zip(indices, origin))
      index = arith::AddIOp::create(builder, loc, start, index);
    pieces.push_back(vector::TransferReadOp::create(
        builder, loc, VectorType::get(pieceShape, read.getPadding().getType()),
        read.getBase(), indices, read.getPadding(), inBounds));
  }
}

void SharedTile::store(OpBuilder &builder, Value thread) {
  Location loc = box.read.getLoc();
  SmallVector<bool> inBounds(shape.size(), true);
  for (auto [round, piece] : llvm::enumerate(pieces)) {
    OpBuilder::InsertionGuard guard(builder);
    int64_t first = round * numThreads;
    Value number = arith::AddIOp::create(builder, loc, thread,
                                         createIndex(builder, loc, first));
    if (first + numThreads > getNumPieces()) {
      Value hasPiece =
          arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ult, number,
                                createIndex(builder, loc, getNumPieces()));
      builder.setInsertionPointToStart(
          scf::IfOp::create(builder, loc, hasPiece, false).thenBlock());
    }
    vector::TransferWriteOp::create(
        builder, loc, piece, buffer,
        applyPermutation(locatePiece(builder, number), order), getBoxOrder(),
        inBounds);
  }
}

void SharedTile::redirectRead(RewriterBase &rewriter) {
  vector::TransferReadOp read = box.read;
  rewriter.setInsertionPoint(read);
  SmallVector<Value> indices = applyPermutation(
      evaluate(rewriter, read.getLoc(), box.offsets, box.offsetOperands),
      order);
  SmallVector<bool> inBounds(read.getVectorType().getRank(), true);
  rewriter.modifyOpInPlace(read, [&] {
    read.getBaseMutable().assign(buffer);
    read.getIndicesMutable().assign(indices);
    read.setPermutationMap(read.getPermutationMap().compose(getBoxOrder()));
    read.setInBoundsAttr(rewriter.getBoolArrayAttr(inBounds));
  });
}
