#include "Gpu/IndependentLoops.h"

#include "graft/Analysis/Alias.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;

namespace {

struct Access {
  Operation *op;
  /// Those along which it touches one element.
  ValueRange indices;
  bool isWrite;
};
using Accesses = llvm::MapVector<Value, SmallVector<Access, 2>>;

} // namespace

/// By buffer and in order. Nothing if `loop` has any other effect.
static std::optional<Accesses> collectAccesses(Operation *loop) {
  Accesses accesses;
  WalkResult walk = loop->walk([&](Operation *op) {
    return llvm::TypeSwitch<Operation *, WalkResult>(op)
        .Case<memref::LoadOp, memref::StoreOp>([&](auto scalar) {
          accesses[scalar.getMemRef()].push_back(
              {op, scalar.getIndices(), isa<memref::StoreOp>(op)});
          return WalkResult::advance();
        })
        .Case<vector::LoadOp, vector::StoreOp>([&](auto wide) {
          ValueRange indices = wide.getIndices();
          accesses[wide.getBase()].push_back(
              {op,
               indices.drop_back(std::min<size_t>(
                   wide.getVectorType().getRank(), indices.size())),
               isa<vector::StoreOp>(op)});
          return WalkResult::advance();
        })
        .Default([](Operation *other) {
          // A Linalg op has effects of its own beside those of its body.
          return WalkResult(
              success((other->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
                       !isa<MemoryEffectOpInterface>(other)) ||
                      isMemoryEffectFree(other)));
        });
  });
  return walk.wasInterrupted() ? std::nullopt : std::optional(accesses);
}

/// Whether `op` is a loop of constant bounds that has an iteration.
static bool isEntered(Operation *op) {
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (!loop || !loop.getSingleLowerBound() || !loop.getSingleUpperBound())
    return false;
  std::optional<int64_t> first =
                             getConstantIntValue(*loop.getSingleLowerBound()),
                         end = getConstantIntValue(*loop.getSingleUpperBound());
  return first && end && *first >= 0 && *first < *end;
}

/// Whether `buffer` is only used in `loop`, whose every iteration overwrites
/// all of it by the `first` of its `accesses`, before any other.
static bool isScratch(Value buffer, ArrayRef<Access> accesses,
                      Operation *loop) {
  auto alloc = buffer.getDefiningOp<memref::AllocOp>();
  const Access &first = accesses.front();
  if (!alloc || !alloc.getType().hasStaticShape() ||
      !isa<memref::StoreOp>(first.op) || buffer.getNumUses() != accesses.size())
    return false;
  Operation *fill = first.op;
  for (auto [index, extent] :
       llvm::reverse(llvm::zip(first.indices, alloc.getType().getShape()))) {
    auto around = dyn_cast<LoopLikeOpInterface>(fill = fill->getParentOp());
    if (fill == loop || !around || around.getSingleInductionVar() != index ||
        !isEntered(around) || !isZeroInteger(*around.getSingleLowerBound()) ||
        !isOneInteger(*around.getSingleStep()) ||
        !isConstantIntValue(*around.getSingleUpperBound(), extent))
      return false;
  }
  for (Operation *op = fill->getParentOp(); op != loop; op = op->getParentOp())
    if (!isEntered(op))
      return false;
  return llvm::none_of(accesses.drop_front(), [&](const Access &access) {
    return fill->isAncestor(access.op);
  });
}

bool graft::areIterationsIndependent(LoopLikeOpInterface loop,
                                     SmallVectorImpl<Operation *> &scratch) {
  std::optional<Accesses> all = collectAccesses(loop);
  Value variable = *loop.getSingleInductionVar();
  // A thread's variable is a signed index, and no affine dimension.
  if (!all || !variable.getType().isIndex() || loop->hasAttr("unsignedCmp") ||
      llvm::any_of(variable.getUsers(), [](Operation *user) {
        return user->getName().getDialectNamespace() == "affine";
      }))
    return false;
  // One iteration has no other to meet.
  if (isEntered(loop) &&
      *getConstantIntValue(*loop.getSingleUpperBound()) -
              *getConstantIntValue(*loop.getSingleLowerBound()) ==
          1)
    return true;
  SmallVector<Operation *> own;
  for (auto &[buffer, accesses] : *all) {
    if (llvm::none_of(accesses, std::mem_fn(&Access::isWrite)))
      continue;
    auto type = cast<MemRefType>(buffer.getType());
    if (!type.getLayout().isIdentity() ||
        !loop.isDefinedOutsideOfLoop(buffer) ||
        llvm::any_of(all->keys(), [&, written = buffer](Value other) {
          return other != written &&
                 mayAlias(written, other, ArgumentAliasing::NoAlias);
        }))
      return false;
    if (llvm::any_of(llvm::seq<size_t>(type.getRank()),
                     [&, &list = accesses](size_t dim) {
                       return llvm::all_of(list, [&](const Access &access) {
                         return dim < access.indices.size() &&
                                access.indices[dim] == variable;
                       });
                     }))
      continue;
    if (!isScratch(buffer, accesses, loop))
      return false;
    own.push_back(buffer.getDefiningOp());
  }
  scratch.append(own);
  return true;
}
