#include "Mapping/Distribution.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/TransformOps/Utils.h"

using namespace mlir;
using namespace graft;

/// No grid has more blocks, which also keeps products of counts from overflow.
static constexpr int64_t maxIterations = std::numeric_limits<int32_t>::max();
static constexpr int64_t maskBits = 64;

Outcome graft::refuseAt(const Target &target, Operation *op, StringRef what,
                        const Twine &message) {
  Outcome refusal = target.refuse(message);
  if (op != target.getOp())
    refusal.attachNote(op->getLoc()) << "the " << what.str();
  return refusal;
}

//===----------------------------------------------------------------------===//
// Distribution
//===----------------------------------------------------------------------===//

static std::optional<Worker> getWorker(Attribute id) {
  if (isa<gpu::GPUBlockMappingAttr>(id))
    return Worker::Block;
  if (isa<gpu::GPUWarpgroupMappingAttr>(id))
    return Worker::Warpgroup;
  if (isa<gpu::GPUWarpMappingAttr>(id))
    return Worker::Warp;
  if (isa<gpu::GPUThreadMappingAttr>(id))
    return Worker::Thread;
  if (isa<gpu::GPULaneMappingAttr>(id))
    return Worker::Lane;
  return std::nullopt;
}

/// Saturates just above maxIterations.
static std::optional<int64_t>
getTripCount(OpFoldResult lower, OpFoldResult upper, OpFoldResult step) {
  std::optional<SmallVector<int64_t>> bounds =
      getConstantIntValues({lower, upper, step});
  if (!bounds || (*bounds)[2] <= 0)
    return std::nullopt;
  if ((*bounds)[1] <= (*bounds)[0])
    return 0;
  uint64_t range = uint64_t((*bounds)[1]) - uint64_t((*bounds)[0]);
  return std::min<uint64_t>((range - 1) / (*bounds)[2], maxIterations) + 1;
}

Result<Distribution> Distribution::read(scf::ForallOp forall, int64_t warpSize,
                                        const Target &target) {
  auto refuse = [&](const Twine &message) {
    return refuseAt(target, forall, "forall", message);
  };
  if (forall.getNumResults() != 0)
    return refuse("expected a bufferized forall, got one with tensor results");
  SmallVector<DeviceMappingAttrInterface> ids = forall.getDeviceMappingAttrs();
  if (ids.empty() || ids.size() != size_t(forall.getRank()))
    return refuse("expected a mapping id for each of the ")
           << forall.getRank() << " loops, got " << ids.size();

  std::optional<Worker> worker = getWorker(ids.front());
  bool isLinear = ids.front().isLinearMapping();
  SmallVector<int64_t> counts(isLinear ? 1 : 3, 1);
  SmallVector<size_t> positions;
  int64_t numIterations = 1;
  for (auto [id, lower, upper, step] :
       llvm::zip(ids, forall.getMixedLowerBound(), forall.getMixedUpperBound(),
                 forall.getMixedStep())) {
    if (!worker || getWorker(id) != worker || id.isLinearMapping() != isLinear)
      return refuse(
                 "expected mapping ids of one kind, all linear or none, got ")
             << forall.getMappingAttr();
    size_t position = id.getRelativeIndex();
    if (llvm::is_contained(positions, position))
      return refuse("expected distinct mapping ids, got ") << id << " twice";
    std::optional<int64_t> count = getTripCount(lower, upper, step);
    if (!count)
      return refuse("expected a static trip count for loop ")
             << positions.size() << ", got a dynamic one";
    counts.resize(std::max(counts.size(), position + 1), 1);
    counts[position] = *count;
    positions.push_back(position);
    numIterations = std::min(numIterations * *count, maxIterations + 1);
  }
  if (numIterations > maxIterations)
    return refuse("expected at most " + Twine(maxIterations) +
                  " iterations, got more");

  gpu::GPUMappingMaskAttr mask;
  for (Attribute entry : forall.getMappingAttr())
    if (isa<gpu::GPUMappingMaskAttr>(entry))
      mask = cast<gpu::GPUMappingMaskAttr>(entry);
  if (mask && (!isLinear || worker == Worker::Lane))
    return refuse("expected a mask only with a linear mapping, and not to "
                  "lanes, got ")
           << forall.getMappingAttr();
  if (mask && llvm::popcount(mask.getMask()) < numIterations)
    return refuse("expected a mask with a bit for each of the ")
           << numIterations << " iterations, got "
           << llvm::popcount(mask.getMask()) << " bits";

  // The lanes of a warp form a row, whatever their ids are called.
  return Distribution{
      forall,    *worker,      isLinear || worker == Worker::Lane,
      mask,      warpSize,     counts,
      positions, numIterations};
}

int64_t Distribution::getWidth() const {
  if (worker == Worker::Warpgroup)
    return warpSize * transform::gpu::GpuWarpgroupIdBuilder::kNumWarpsPerGroup;
  return worker == Worker::Warp ? warpSize : 1;
}

int64_t Distribution::getLinearSpan() const {
  if (!mask)
    return numIterations * getWidth();
  int64_t workers = 0;
  for (int64_t active = 0; active < numIterations; ++workers)
    active += (mask.getMask() >> workers) & 1;
  return workers * getWidth();
}

Outcome Distribution::checkFits(Dims dims, const Target &target) const {
  auto refuse = [&](const Twine &message) {
    return refuseAt(target, forall, "forall", message);
  };
  if (numIterations == 0)
    return Outcome::success();
  StringRef units = worker == Worker::Block ? " blocks" : " threads";
  if (worker == Worker::Lane && numIterations > warpSize)
    return refuse("expected at most " + Twine(warpSize) +
                  " iterations for the lanes of a warp, got " +
                  Twine(numIterations));
  if (isLinear) {
    if (getLinearSpan() > getVolume(dims))
      return refuse("expected at least " + Twine(getLinearSpan()) + units +
                    ", got " + Twine(getVolume(dims)));
    if (mask && getVolume(dims) > maskBits * getWidth())
      return refuse("expected at most " + Twine(maskBits * getWidth()) + units +
                    " with a mask, got " + Twine(getVolume(dims)));
    return Outcome::success();
  }

  if (dims[0] % getWidth() != 0)
    return refuse("expected a multiple of " + Twine(getWidth()) +
                  " threads along x, got " + Twine(dims[0]));
  for (auto [dim, count] : llvm::enumerate(counts)) {
    int64_t needed = dim == 0 ? count * getWidth() : count;
    if (needed > dims[dim])
      return refuse("expected at least " + Twine(needed) + units + " along " +
                    Twine("xyz"[dim]) + ", got " + Twine(dims[dim]));
  }
  return Outcome::success();
}

bool Distribution::leavesWorkersIdle(Dims dims) const {
  if (worker == Worker::Lane)
    return numIterations < std::min(warpSize, getVolume(dims));
  return numIterations * getWidth() < getVolume(dims);
}

static transform::gpu::GpuIdBuilder getIdBuilder(const Distribution &of,
                                                 MLIRContext *context) {
  using namespace transform::gpu;
  auto mask =
      dyn_cast_if_present<DeviceMaskingAttrInterface>(Attribute(of.mask));
  switch (of.worker) {
  case Worker::Block:
    return GpuBlockIdBuilder(context, of.isLinear, mask);
  case Worker::Warpgroup:
    return GpuWarpgroupIdBuilder(context, of.warpSize, of.isLinear, mask);
  case Worker::Warp:
    return GpuWarpIdBuilder(context, of.warpSize, of.isLinear, mask);
  case Worker::Thread:
    return GpuThreadIdBuilder(context, of.isLinear, mask);
  case Worker::Lane:
    return GpuLaneIdBuilder(context, of.warpSize, of.isLinear);
  }
  llvm_unreachable("covered switch");
}

void Distribution::apply(RewriterBase &rewriter, Dims dims,
                         Value condition) const {
  scf::ForallOp loop = forall;
  if (numIterations == 0)
    return rewriter.eraseOp(loop);

  Location loc = loop.getLoc();
  rewriter.setInsertionPoint(loop);
  transform::gpu::IdBuilderResult built =
      getIdBuilder(*this, loop.getContext())
          .idBuilder(rewriter, loc, counts, dims);
  // A mask may enable more workers than there are iterations.
  if (mask && llvm::popcount(mask.getMask()) > numIterations)
    built.predicateOps.push_back(arith::CmpIOp::create(
        rewriter, loc, arith::CmpIPredicate::ult, built.mappingIdOps.back(),
        arith::ConstantIndexOp::create(rewriter, loc, counts.back())));
  for (Value predicate : built.predicateOps)
    condition = condition
                    ? arith::AndIOp::create(rewriter, loc, condition, predicate)
                    : predicate;

  SmallVector<Value> counters;
  for (auto [position, lower, step] :
       llvm::zip(positions, loop.getMixedLowerBound(), loop.getMixedStep())) {
    Value id = built.mappingIdOps[position];
    if (!isZeroInteger(lower) || !isOneInteger(step))
      id = affine::makeComposedAffineApply(rewriter, loc,
                                           rewriter.getAffineDimExpr(0) *
                                                   *getConstantIntValue(step) +
                                               *getConstantIntValue(lower),
                                           {id});
    counters.push_back(id);
  }

  Operation *place = loop;
  if (condition)
    place =
        scf::IfOp::create(rewriter, loc, condition, /*withElseRegion=*/false)
            .thenYield();
  rewriter.eraseOp(loop.getTerminator());
  rewriter.inlineBlockBefore(loop.getBody(), place, counters);
  rewriter.eraseOp(loop);
}

//===----------------------------------------------------------------------===//
// The extents of a launch
//===----------------------------------------------------------------------===//

static Dims getLimits(Extent extent) {
  return extent == Extent::Grid ? Dims{maxIterations, 65535, 65535}
                                : Dims{1024, 1024, 64};
}

bool graft::isWithinLimits(Dims dims, Extent extent) {
  Dims limits = getLimits(extent);
  for (auto [size, limit] : llvm::zip(dims, limits))
    if (size < 1 || size > limit)
      return false;
  return getVolume(dims) <= limits[0];
}

Result<Dims> graft::readDims(ArrayRef<int64_t> sizes, Extent extent,
                             const Target &target) {
  StringRef name = extent == Extent::Grid ? "grid" : "block";
  if (sizes.size() != 3)
    return target.refuse("expected 3 " + name + " sizes, got " +
                         Twine(sizes.size()));
  Dims dims = {sizes[0], sizes[1], sizes[2]};
  if (isWithinLimits(dims, extent))
    return dims;
  Dims limits = getLimits(extent);
  return target.refuse("expected a " + name + " from [1, 1, 1] to [")
         << limits << "], of at most " << limits[0] << " in all, got [" << dims
         << "]";
}

static std::array<Value, 3> toArray(gpu::KernelDim3 values) {
  return {values.x, values.y, values.z};
}

Dims graft::getDims(gpu::LaunchOp launch, Extent extent) {
  std::array<Value, 3> sizes =
      toArray(extent == Extent::Grid ? launch.getGridSizeOperandValues()
                                     : launch.getBlockSizeOperandValues());
  Dims dims;
  for (auto [dim, size] : llvm::zip(dims, sizes))
    dim = getConstantIntValue(size).value_or(ShapedType::kDynamic);
  return dims;
}

void graft::setDims(RewriterBase &rewriter, gpu::LaunchOp launch, Extent extent,
                    Dims dims) {
  rewriter.setInsertionPointAfterValue(launch.getBlockSizeX());
  unsigned first = (extent == Extent::Grid ? launch.getGridSizeXMutable()
                                           : launch.getBlockSizeXMutable())
                       .getOperandNumber();
  for (auto [dim, size] : llvm::enumerate(dims)) {
    Value value =
        arith::ConstantIndexOp::create(rewriter, launch.getLoc(), size);
    rewriter.modifyOpInPlace(launch,
                             [&] { launch->setOperand(first + dim, value); });
  }
}

/// The dimension of `extent` whose id or size `op` reads.
static std::optional<gpu::Dimension> getDimensionRead(Operation *op,
                                                      Extent extent) {
  bool reads = extent == Extent::Grid
                   ? isa<gpu::BlockIdOp, gpu::GridDimOp, gpu::GlobalIdOp>(op)
                   : isa<gpu::ThreadIdOp, gpu::BlockDimOp, gpu::GlobalIdOp>(op);
  if (!reads || op->use_empty())
    return std::nullopt;
  return op->getAttrOfType<gpu::DimensionAttr>("dimension").getValue();
}

Outcome graft::checkResizable(gpu::LaunchOp launch, Extent extent, Dims dims,
                              const Target &target) {
  bool isGrid = extent == Extent::Grid;
  std::array<Operation *, 3> readers = {};
  for (gpu::KernelDim3 values :
       {isGrid ? launch.getBlockIds() : launch.getThreadIds(),
        isGrid ? launch.getGridSize() : launch.getBlockSize()})
    for (auto [reader, value] : llvm::zip(readers, toArray(values)))
      if (!value.use_empty())
        reader = *value.user_begin();
  launch.walk([&](Operation *op) {
    if (std::optional<gpu::Dimension> dim = getDimensionRead(op, extent))
      readers[size_t(*dim)] = op;
  });

  Dims old = getDims(launch, extent);
  for (auto [dim, reader] : llvm::enumerate(readers))
    if (reader && old[dim] != dims[dim])
      return refuseAt(target, reader, "reader",
                      Twine("expected the ") + (isGrid ? "grid" : "block") +
                          " to keep its size along " + Twine("xyz"[dim]) +
                          ", as the kernel reads that id or size, got a "
                          "change to " +
                          Twine(dims[dim]));
  return Outcome::success();
}
