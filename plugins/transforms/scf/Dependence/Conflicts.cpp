#include "Dependence/Conflicts.h"

#include "graft/Analysis/Elements.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/MemoryAccesses.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;

namespace {

/// Any one of the elements that an access reaches.
struct Element {
  Value memref;
  SmallVector<Linear> indices;
};

} // namespace

/// Variables that range over the box with `lengths` from `corner`. The lengths
/// belong to the last dimensions, and the others have length one.
static SmallVector<Linear> pickFromBox(IndexConstraints &system,
                                       SmallVector<Linear> corner,
                                       ArrayRef<int64_t> lengths) {
  for (auto [index, length] :
       llvm::zip(llvm::reverse(corner), llvm::reverse(lengths))) {
    if (length == 1)
      continue;
    Linear lane = system.addVariable();
    system.requireAtMost(0, lane);
    system.requireAtMost(lane + 1, length);
    index = index + lane;
  }
  return corner;
}

/// The indices of an element that `op` reaches in `memref`.
static SmallVector<Linear> pickIndices(IndexConstraints &system, Side side,
                                       Operation *op, MemRefType memref) {
  using Indices = std::optional<SmallVector<Linear>>;
  auto express = [&](ValueRange indices) {
    return llvm::map_to_vector(
        indices, [&](Value index) { return system.express(index, side); });
  };
  auto pickLane = [&](SmallVector<Linear> corner, Type accessed) -> Indices {
    if (accessed == memref.getElementType())
      return corner;
    auto vector = cast<VectorType>(accessed);
    if (vector.isScalable())
      return std::nullopt;
    return pickFromBox(system, std::move(corner), vector.getShape());
  };
  auto expressAffine = [&](auto access) {
    return system.express(access.getAffineMap(), access.getMapOperands(), side);
  };
  Indices known =
      TypeSwitch<Operation *, Indices>(op)
          .Case<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp>(
              [&](auto access) { return express(access.getIndices()); })
          .Case<vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp,
                vector::MaskedStoreOp>([&](auto access) {
            return pickLane(express(access.getIndices()),
                            access.getVectorType());
          })
          .Case([&](affine::AffineReadOpInterface load) {
            return pickLane(expressAffine(load), load.getValue().getType());
          })
          .Case([&](affine::AffineWriteOpInterface store) {
            return pickLane(expressAffine(store),
                            store.getValueToStore().getType());
          })
          .Case([&](VectorTransferOpInterface transfer) -> Indices {
            if (transfer.getVectorType().isScalable())
              return std::nullopt;
            return pickFromBox(system, express(transfer.getIndices()),
                               transfer.getTransferChunkAccessed());
          })
          .Default([](Operation *) { return std::nullopt; });
  if (known)
    return *known;
  SmallVector<Linear> any(memref.getRank());
  for (Linear &index : any)
    index = system.addVariable();
  return any;
}

/// The same element, in the source of the subview `view`.
static Element traceThrough(IndexConstraints &system, Side side,
                            memref::SubViewOp view, ArrayRef<Linear> indices) {
  Element element{view.getSource(), {}};
  llvm::SmallBitVector dropped = findDroppedDims(view);
  for (auto [dim, offset, size, stride] :
       llvm::enumerate(view.getMixedOffsets(), view.getMixedSizes(),
                       view.getMixedStrides())) {
    Linear index = dropped[dim] ? Linear(0) : indices.consume_front();
    system.requireAtMost(0, index);
    system.requireAtMost(index + 1, system.express(size, side));
    std::optional<llvm::DynamicAPInt> by =
        system.express(stride, side).getConstant();
    element.indices.push_back(by ? system.express(offset, side) + index * *by
                                 : system.addVariable());
  }
  return element;
}

/// An element that `access` reaches, in the memref that its own is a part of.
static Element pickElement(IndexConstraints &system, Side side,
                           const MemoryAccess &access) {
  auto type = dyn_cast<MemRefType>(access.memref.getType());
  if (!type || access.frees)
    return {};
  Element element{access.memref, pickIndices(system, side, access.op, type)};
  while (Operation *op = element.memref.getDefiningOp()) {
    if (auto view = dyn_cast<memref::SubViewOp>(op))
      element = traceThrough(system, side, view, element.indices);
    else if (isa<memref::CastOp>(op) &&
             isa<MemRefType>(op->getOperand(0).getType()))
      element.memref = op->getOperand(0);
    else
      break;
  }
  return element;
}

static bool mayShareMemory(const MemoryAccess &a, const MemoryAccess &b,
                           Operation *scopeOfA) {
  if (!a.writes && !b.writes)
    return false;
  if ((isOutput(a.op) && b.memref) || (isOutput(b.op) && a.memref))
    return false;
  // Each iteration has a buffer of its own.
  if (a.buffer && a.buffer == b.buffer && isAllocation(a.buffer) &&
      isDefinedIn(scopeOfA, a.buffer))
    return false;
  return mayAlias(a.memref, b.memref, ArgumentAliasing::Distinct);
}

std::optional<Conflict> graft::findConflict(Operation *firstScope,
                                            Operation *secondScope,
                                            MaySwap maySwap) {
  SmallVector<MemoryAccess> seconds = collectAccesses(secondScope);
  for (const MemoryAccess &a : collectAccesses(firstScope)) {
    for (const MemoryAccess &b : seconds) {
      if (!mayShareMemory(a, b, firstScope))
        continue;
      IndexConstraints meeting(firstScope, secondScope);
      if (a.memref && b.memref) {
        Element first = pickElement(meeting, First, a);
        Element second = pickElement(meeting, Second, b);
        if (first.memref && first.memref == second.memref &&
            !isDefinedIn(firstScope, first.memref) &&
            hasDistinctElements(first.memref))
          for (auto [lhs, rhs] : llvm::zip(first.indices, second.indices))
            meeting.requireEqual(lhs, rhs);
      }
      if (Conflict conflict{a.op, b.op}; maySwap(conflict, meeting))
        return conflict;
    }
  }
  return std::nullopt;
}

bool graft::mayBeEarlier(IndexConstraints meeting, Side early, Value first,
                         Value second) {
  Linear advance = meeting.getAdvance(first, second);
  meeting.requireAtMost(meeting.getStep(first, First),
                        early == First ? advance : Linear(0) - advance);
  return meeting.mayHold();
}

Outcome Conflict::refuse(const Twine &expected, const Target &target) const {
  Outcome refusal = target.refuse("expected " + expected + ", got '")
                    << first->getName() << "' and '" << second->getName()
                    << "', which may reach the same memory";
  refusal.attachNote(first->getLoc()) << "this access has to come first";
  refusal.attachNote(second->getLoc()) << "this one would overtake it";
  return refusal;
}
