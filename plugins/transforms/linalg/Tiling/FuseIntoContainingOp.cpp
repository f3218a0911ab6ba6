#include "Tiling/SharedOutputs.h"
#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <set>

#include "FuseIntoContainingOp.ops.inc"

using namespace mlir;
using namespace graft;

/// In a chain where each producer uses the one before twice, the copies double
/// at every link.
constexpr size_t maxAddedUses = 4096;

namespace {

/// Fuses one producer. It first creates all the copies, and connects them only
/// when nothing can fail any more.
class Fusion {
public:
  Fusion(TransformRewriter &rewriter, Operation *&container,
         const Target &target)
      : rewriter(rewriter), container(container), producer(target.getOp()),
        target(target) {}

  /// Appends the copies to `fused`. May replace the container.
  Outcome run(SmallVectorImpl<Operation *> &fused);

private:
  struct FusedSlice {
    OpResult result;
    tensor::ExtractSliceOp slice;
    ProducerTile tile;
  };

  bool tileAt(OpResult result, tensor::ExtractSliceOp slice, Value destination);
  void tileSharedOutput(OpOperand &output);
  LogicalResult copyAt(OpOperand &use);
  void connect(size_t numDirect, SmallVectorImpl<Operation *> &fused);

  TransformRewriter &rewriter;
  Operation *&container;
  Operation *producer;
  const Target &target;

  SmallVector<FusedSlice> slices;
  /// Uses, each with the value that it is to take.
  SmallVector<std::pair<OpOperand *, Value>> newOutputs, copies;
};

} // namespace

bool Fusion::tileAt(OpResult result, tensor::ExtractSliceOp slice,
                    Value destination) {
  std::optional<ProducerTile> tile =
      tileProducer(rewriter, result, slice, destination, target);
  if (tile)
    slices.push_back({result, slice, std::move(*tile)});
  return tile.has_value();
}

void Fusion::tileSharedOutput(OpOperand &output) {
  auto loop = cast<scf::ForallOp>(container);
  auto result = cast<OpResult>(output.get());
  BlockArgument shared = loop.getTiedBlockArgument(&output);
  SmallVector<tensor::ExtractSliceOp> reads;
  for (Operation *user : shared.getUsers())
    if (auto slice = dyn_cast<tensor::ExtractSliceOp>(user))
      reads.push_back(slice);

  // Unless the loop rewrites it all, the output still starts as the producer.
  bool givesWay = isRewrittenWhole(loop, shared);
  size_t numBefore = slices.size();
  Rollback rollback(rewriter);
  FailureOr<Value> init =
      givesWay
          ? tensor::getOrCreateDestination(rewriter, producer->getLoc(), result)
          : Value(result);
  if (failed(init) || !llvm::all_of(reads, [&](tensor::ExtractSliceOp slice) {
        return tileAt(result, slice, givesWay ? shared : nullptr);
      })) {
    slices.truncate(numBefore);
    return;
  }
  rollback.commit();
  if (!givesWay)
    return;
  // A producer with no init gets a new one, whose type may be more static.
  rewriter.setInsertionPoint(loop);
  if (init->getType() != result.getType())
    *init = tensor::CastOp::create(rewriter, loop.getLoc(), result.getType(),
                                   *init);
  newOutputs.emplace_back(&output, *init);
}

LogicalResult Fusion::copyAt(OpOperand &use) {
  Operation *user = use.getOwner();
  // These hold only ops of their own kinds.
  Operation *place = user;
  while (isa<scf::InParallelOp, vector::MaskOp>(place->getParentOp()))
    place = place->getParentOp();
  if (isa<linalg::IndexOp>(producer) &&
      place->getParentOfType<linalg::LinalgOp>() != producer->getParentOp())
    return emitError(producer->getLoc(), "it would count another op's loop");
  rewriter.setInsertionPoint(place);
  auto original = cast<OpResult>(use.get());
  Value copy = rewriter.clone(*producer)->getResult(original.getResultNumber());
  copies.emplace_back(&use, copy);

  // Some ops, such as affine ones, care where an operand is defined.
  use.set(copy);
  LogicalResult verdict = user->getName().verifyInvariants(user);
  if (succeeded(verdict) && affine::isValidSymbol(original) &&
      !affine::isValidSymbol(copy) && findAffineUser(copy))
    verdict = emitError(copy.getLoc(), "it would be no affine symbol there");
  use.set(original);
  return verdict;
}

void Fusion::connect(size_t numDirect, SmallVectorImpl<Operation *> &fused) {
  for (auto [use, value] :
       llvm::concat<std::pair<OpOperand *, Value>>(newOutputs, copies))
    rewriter.modifyOpInPlace(use->getOwner(), [&] { use->set(value); });

  for (auto [position, entry] : llvm::enumerate(slices)) {
    if (auto loop = dyn_cast<scf::ForallOp>(container);
        loop && position < numDirect)
      container =
          yieldProducer(rewriter, loop, entry.result, entry.slice, entry.tile);
    rewriter.replaceOp(entry.slice, entry.tile.replacement);
    llvm::append_range(fused, entry.tile.tiling.tiledOps);
  }
  for (Value copy : llvm::make_second_range(copies))
    fused.push_back(copy.getDefiningOp());
}

Outcome Fusion::run(SmallVectorImpl<Operation *> &fused) {
  SmallVector<OpOperand *> inner, outputs;
  SmallVector<Operation *> users;
  for (OpOperand &use : producer->getUses()) {
    Operation *user = use.getOwner();
    if (container->isProperAncestor(user)) {
      inner.push_back(&use);
      users.push_back(user);
    } else if (user == container && isa<scf::ForallOp>(user) &&
               isa<TensorType>(use.get().getType()) &&
               isa<TilingInterface>(producer)) {
      outputs.push_back(&use);
      users.push_back(user->getRegion(0).front().getTerminator());
    }
  }
  GRAFT_CHECK(requireRecomputable(producer, users, target));

  OpBuilder::InsertionGuard guard(rewriter);
  Rollback rollback(rewriter);
  // The outputs are judged before other tiles take slices of them.
  for (OpOperand *output : outputs)
    tileSharedOutput(*output);
  size_t numShared = slices.size();

  for (OpOperand *use : inner) {
    auto result = cast<OpResult>(use->get());
    auto slice = dyn_cast<tensor::ExtractSliceOp>(use->getOwner());
    if (slice && use == &slice.getSourceMutable() &&
        tileAt(result, slice, findCarriedInit(result, slice)))
      continue;
    if (failed(copyAt(*use)))
      return rollback.refuse(target, "copied to its uses");
  }
  if (failed(rollback.verifyCreated()))
    return rollback.refuse(target, "copied to its uses");
  if (slices.empty() && copies.empty()) {
    Outcome refusal = target.refuse(
        "expected a use of the producer that can be fused, got none");
    refusal.attachNote(container->getLoc()) << "containing op";
    return refusal;
  }
  rollback.commit();

  std::rotate(slices.begin(), slices.begin() + numShared, slices.end());
  connect(slices.size() - numShared, fused);
  return Outcome::success();
}

bool ops::FuseIntoContainingOp::allowsRepeatedHandleOperands() { return true; }

Outcome ops::FuseIntoContainingOp::apply(TransformRewriter &rewriter,
                                         TransformResults &results,
                                         TransformState &state) {
  SmallVector<Operation *> containers(state.getPayloadOps(getContainingOp()));
  SetVector<Operation *> producers(llvm::from_range,
                                   state.getPayloadOps(getProducerOp()));
  if (containers.size() != 1)
    return emitSilenceableError()
           << "expected one containing op, got " << containers.size();
  Operation *container = containers.front();
  if (producers.contains(container))
    return emitSilenceableError()
           << "expected the containing op not to be among the producers";

  // The producers still to fuse, with their positions and first numbers of
  // uses.
  DenseMap<Operation *, std::pair<size_t, size_t>> waiting;
  // The positions of those that the container uses.
  std::set<size_t> ready;
  auto wake = [&](Operation *op) {
    auto found = waiting.find(op);
    if (found != waiting.end() &&
        llvm::any_of(op->getUsers(), [&](Operation *user) {
          return container->isAncestor(user);
        }))
      ready.insert(found->second.first);
  };
  for (auto [position, producer] : llvm::enumerate(producers)) {
    waiting[producer] = {position, llvm::range_size(producer->getUses())};
    wake(producer);
  }

  Step step(*this, state, producers.size());
  SmallVector<Operation *> fused;
  SmallVector<Diagnostic> refusals;
  auto fuse = [&](size_t position) {
    AffineLegalizer legalizer(rewriter);
    Operation *producer = producers[position];
    Target target(step, producer, position);
    size_t maxUses = waiting.at(producer).second + maxAddedUses;
    waiting.erase(producer);
    Outcome outcome =
        llvm::range_size(producer->getUses()) > maxUses
            ? target.refuse("expected fusion to add at most " +
                            Twine(maxAddedUses) + " uses to a producer")
            : Fusion(rewriter, container, target).run(fused);
    if (!outcome.succeeded())
      return outcome.takeDiagnostics(refusals);
    producer->walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        wake(operand.getDefiningOp());
    });
  };
  while (!ready.empty())
    fuse(ready.extract(ready.begin()).value());
  // What is left has no use in the container, and is refused for that.
  for (auto [position, producer] : llvm::enumerate(producers))
    if (waiting.contains(producer))
      fuse(position);

  results.set(cast<OpResult>(getFusedOp()), fused);
  results.set(cast<OpResult>(getNewContainingOp()), {container});
  return refusals.empty() ? Outcome::success()
                          : Outcome::silenceableFailure(std::move(refusals));
}
