#include "Destinations/Allocator.h"

#include "Destinations/Contents.h"
#include "Rewriting/Trial.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace graft;

static Outcome requirePlainTensors(Operation *op, const Target &target) {
  for (Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes()))) {
    auto ranked = dyn_cast<RankedTensorType>(type);
    if (isa<TensorType>(type) &&
        (!ranked || ranked.getEncoding() ||
         !BaseMemRefType::isValidElementType(ranked.getElementType())))
      return target.refuse("expected tensors that a memref can hold, got ")
             << type;
  }
  return Outcome::success();
}

static memref::AllocOp allocateFor(OpBuilder &builder, Location loc,
                                   Value tensor,
                                   const AllocationOptions &options) {
  auto type = cast<MemRefType>(getMemRefTypeWithStaticIdentityLayout(
      cast<TensorType>(tensor.getType()), options.memorySpace));
  return memref::AllocOp::create(builder, loc, type,
                                 reifyDynamicSizes(builder, tensor));
}

static void copyInto(OpBuilder &builder, Location loc, Value tensor,
                     Value buffer, const AllocationOptions &options) {
  if (options.copyOp == MaterializeInDestinationOp::getOperationName()) {
    MaterializeInDestinationOp::create(builder, loc, tensor, buffer)
        .setWritable(true);
    return;
  }
  Value source = ToBufferOp::create(
      builder, loc,
      getMemRefTypeWithFullyDynamicLayout(cast<TensorType>(tensor.getType())),
      tensor, /*read_only=*/true);
  if (options.copyOp == memref::CopyOp::getOperationName())
    memref::CopyOp::create(builder, loc, source, buffer);
  else
    linalg::CopyOp::create(builder, loc, source, buffer);
}

/// The only tensor, of `type`, through which `buffer` is used.
static Value createTensor(OpBuilder &builder, Value buffer, Type type) {
  return ToTensorOp::create(builder, buffer.getLoc(), type, buffer,
                            /*restrict=*/true, /*writable=*/true);
}

static void writePadded(OpBuilder &builder, tensor::PadOp pad, Value buffer,
                        const AllocationOptions &options) {
  if (!pad.hasZeroLowPad() || !pad.hasZeroHighPad())
    fillLike(builder, pad, buffer);
  Location loc = pad.getLoc();
  Value source = pad.getSource();
  if (hasNoElements(source))
    return;
  Target::Sizes sizes = tensor::getMixedSizes(builder, loc, source);
  Target::Sizes strides(sizes.size(), builder.getIndexAttr(1));
  Value inside = memref::SubViewOp::create(
      builder, loc, buffer, pad.getMixedLowPad(), sizes, strides);
  copyInto(builder, loc, source, inside, options);
}

/// Replaces a pad or an alloc_tensor, which makes a tensor of its own.
static Result<Allocation> replaceCreator(RewriterBase &rewriter, Operation *op,
                                         const AllocationOptions &options,
                                         const Target &target) {
  if (options.isDestinationOnly)
    return target.refuse("expected an op with a destination, got '")
           << op->getName() << "'";
  Rollback rollback(rewriter);
  Value result = op->getResult(0);
  memref::AllocOp buffer = allocateFor(rewriter, op->getLoc(), result, options);
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    writePadded(rewriter, pad, buffer, options);
  else if (Value contents = cast<AllocTensorOp>(op).getCopy())
    copyInto(rewriter, op->getLoc(), contents, buffer, options);
  Value tensor = createTensor(rewriter, buffer, result.getType());
  if (failed(rollback.verifyCreated()))
    return rollback.refuse(target, "bufferized");
  rollback.commit();
  rewriter.replaceOp(op, tensor);
  return Allocation{buffer, tensor};
}

/// Whether `operand` is a tensor that its op writes, or that a result aliases.
static bool isDestination(OpOperand &operand, const AnalysisState &state) {
  return isa<TensorType>(operand.get().getType()) &&
         (state.bufferizesToMemoryWrite(operand) ||
          state.getAliasingValues(operand).getNumAliases() != 0);
}

static Result<OpOperand *> findDestination(Operation *op,
                                           const AnalysisState &state,
                                           const Target &target) {
  auto bufferizable = dyn_cast<BufferizableOpInterface>(op);
  if (!bufferizable || isa<CallOpInterface>(op) ||
      llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>) ||
      llvm::any_of(op->getResults(), [&](Value result) {
        return isa<TensorType>(result.getType()) &&
               bufferizable.bufferizesToAllocation(result);
      }))
    return target.refuse("expected an op that gives a tensor in the buffer of "
                         "an operand, got '")
           << op->getName() << "'";
  SmallVector<OpOperand *> found;
  for (OpOperand &operand : op->getOpOperands())
    if (isDestination(operand, state))
      found.push_back(&operand);
  if (found.size() != 1)
    return target.refuse("expected an op with one destination, got ")
           << found.size();
  return found.front();
}

/// A copy of `destination`, made at the builder's place.
static Allocation copyDestination(OpBuilder &builder, OpOperand &destination,
                                  const AnalysisState &state,
                                  const AllocationOptions &options) {
  Location loc = destination.getOwner()->getLoc();
  Value tensor = destination.get();
  memref::AllocOp buffer = allocateFor(builder, loc, tensor, options);
  if (!state.findDefinitions(&destination).empty())
    copyInto(builder, loc, tensor, buffer, options);
  return {buffer, createTensor(builder, buffer, tensor.getType())};
}

static bool isView(Operation *op) {
  return isa_and_present<tensor::CastOp, tensor::ExtractSliceOp,
                         tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op);
}

static bool hasWriter(Value tensor, const AnalysisState &state) {
  return llvm::any_of(tensor.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return isView(user) ? hasWriter(user->getResult(0), state)
                        : !isa<ToBufferOp>(user) && isDestination(use, state);
  });
}

namespace {

/// The tensors whose writers the step has looked for. It adds none later.
struct Searched : DenseSet<Value> {};

} // namespace

/// An op on buffers reads a `to_tensor` straight from its buffer, at the latest
/// after folding. The analysis of tensors misses that read, so no other user of
/// `tensor`, or of what it is a view of, may be allowed to write in place.
static void protectFromWriters(RewriterBase &rewriter, Value tensor,
                               const AnalysisState &state,
                               const Target &target) {
  while (isView(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  auto whole = tensor.getDefiningOp<ToTensorOp>();
  if (whole && whole.getWritable() &&
      target.getStep().getShared<Searched>().insert(tensor).second &&
      hasWriter(tensor, state))
    rewriter.modifyOpInPlace(whole, [&] { whole.setWritable(false); });
}

static bool isReadAsBuffer(Value tensor) {
  return llvm::any_of(tensor.getUsers(), [](Operation *user) {
    return isView(user) ? isReadAsBuffer(user->getResult(0))
                        : isa<ToBufferOp>(user);
  });
}

/// Bufferizes `inner`, and then `outer` if that is a mask around it.
static LogicalResult bufferizeAlone(RewriterBase &rewriter, Operation *outer,
                                    Operation *inner,
                                    const BufferizationOptions &options) {
  BufferizationState state;
  auto bufferize = [&](Operation *op) {
    rewriter.setInsertionPoint(op);
    return cast<BufferizableOpInterface>(op).bufferize(rewriter, options,
                                                       state);
  };
  auto mask = dyn_cast<vector::MaskOp>(outer);
  if (failed(bufferize(inner)))
    return failure();
  if (!mask)
    return success();
  if (failed(bufferize(mask.getMaskBlock()->getTerminator())))
    return failure();
  for (Operation &op : llvm::make_early_inc_range(*mask.getMaskBlock()))
    if (isa<ToTensorOp>(op) && op.use_empty())
      rewriter.eraseOp(&op);
  return bufferize(mask);
}

/// The op in a mask, or else `op` itself.
static Operation *unmask(Operation *op) {
  auto mask = dyn_cast<vector::MaskOp>(op);
  return mask && !mask.isEmpty() ? mask.getMaskableOp() : op;
}

static Result<Allocation> replaceWriter(RewriterBase &rewriter,
                                        unsigned destination,
                                        const AnalysisState &state,
                                        const AllocationOptions &options,
                                        const Target &target) {
  Trial trial(rewriter, target, "bufferized");
  Operation *outer = trial.getCopy<BufferizableOpInterface>();
  Operation *inner = unmask(outer);
  rewriter.setInsertionPoint(outer);
  Allocation allocation = copyDestination(
      rewriter, inner->getOpOperand(destination), state, options);
  inner->setOperand(destination, allocation.tensor);
  SmallVector<Value> inputs(inner->getOperands());
  inputs.erase(inputs.begin() + destination);

  OpOperand &use = *outer->use_begin();
  if (failed(bufferizeAlone(rewriter, outer, inner, state.getOptions())))
    return trial.refuse();
  auto result = use.get().getDefiningOp<ToTensorOp>();
  if (!result)
    return trial.refuse();
  result.setRestrict(true);
  result.setWritable(true);
  if (allocation.tensor.use_empty())
    rewriter.eraseOp(allocation.tensor.getDefiningOp());
  GRAFT_CHECK(trial.commit());
  for (Value input : inputs)
    protectFromWriters(rewriter, input, state, target);
  return Allocation{allocation.buffer, result.getResult()};
}

static Result<Allocation> allocate(RewriterBase &rewriter,
                                   const AnalysisState &state,
                                   const AllocationOptions &options,
                                   const Target &target) {
  Operation *outer = target.getOp(), *inner = unmask(outer);
  GRAFT_CHECK(requireMemorySpace(options.memorySpace, target));
  GRAFT_CHECK(requirePlainTensors(inner, target));
  if (isa_and_present<vector::MaskOp>(outer->getParentOp()))
    return target.refuse("expected a 'vector.mask', got the op in it");
  OpBuilder::InsertionGuard guard(rewriter);
  if (isa<tensor::PadOp, AllocTensorOp>(outer)) {
    rewriter.setInsertionPoint(outer);
    return replaceCreator(rewriter, outer, options, target);
  }

  GRAFT_TRY(OpOperand * destination, findDestination(inner, state, target));
  rewriter.setInsertionPoint(outer);
  if (options.isDestinationOnly) {
    Allocation copy = copyDestination(rewriter, *destination, state, options);
    rewriter.modifyOpInPlace(inner, [&] { destination->set(copy.tensor); });
    return copy;
  }
  if (outer->getNumResults() != 1 ||
      (inner->getNumRegions() != 0 && !isa<linalg::LinalgOp>(inner)))
    return target.refuse("expected bufferize_destination_only for '")
           << inner->getName() << "', which cannot be bufferized alone";
  return replaceWriter(rewriter, destination->getOperandNumber(), state,
                       options, target);
}

Result<Allocation>
graft::bufferizeToAllocation(RewriterBase &rewriter,
                             const AllocationOptions &options,
                             const Target &target) {
  BufferizationOptions defaults;
  AnalysisState state(defaults);
  SmallVector<Value> tensors(unmask(target.getOp())->getOperands());
  GRAFT_TRY(Allocation allocation, allocate(rewriter, state, options, target));
  tensors.push_back(allocation.tensor);
  for (Value tensor : tensors)
    if ((tensor.getDefiningOp<ToTensorOp>() ||
         isView(tensor.getDefiningOp())) &&
        isReadAsBuffer(tensor))
      protectFromWriters(rewriter, tensor, state, target);
  return allocation;
}
