#include "graft/Analysis/Alias.h"

#include "graft/Backend/Attributes.h"

#include "mlir/Analysis/AliasAnalysis/LocalAliasAnalysis.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace graft;

Value graft::getUnderlyingBuffer(Value memref) {
  while (Operation *op = memref.getDefiningOp()) {
    if (auto view = dyn_cast<ViewLikeOpInterface>(op);
        view && view.getViewDest() == memref)
      memref = view.getViewSource();
    else if (isa<memref::TransposeOp, memref::DistinctObjectsOp>(op))
      memref = op->getOperand(cast<OpResult>(memref).getResultNumber());
    else
      break;
  }
  return memref;
}

bool graft::isAllocation(Value buffer) {
  Operation *op = buffer.getDefiningOp();
  return op && isa<BaseMemRefType>(buffer.getType()) &&
         !isa<memref::ReallocOp>(op) &&
         hasEffect<MemoryEffects::Allocate>(op, buffer);
}

bool graft::isInWorkgroupMemory(Value memref) {
  auto type = dyn_cast<BaseMemRefType>(memref.getType());
  Attribute space = type ? type.getMemorySpace() : nullptr;
  if (auto number = dyn_cast_if_present<IntegerAttr>(space))
    return number.getValue() == 3;
  return gpu::GPUDialect::isWorkgroupMemoryAddressSpace(space);
}

namespace {

/// A value that is no other name for an older one.
struct Origin {
  /// An attribution is the workgroup or private memory of a `gpu.launch`.
  enum Kind : uint8_t { Allocation, Attribution, Global, Argument, Opaque };

  Value value;
  Kind kind;
};

} // namespace

static Origin::Kind getKind(Value value) {
  if (isAllocation(value))
    return Origin::Allocation;
  if (value.getDefiningOp<memref::GetGlobalOp>())
    return Origin::Global;
  Block *block = value.getParentBlock();
  if (!isa<BlockArgument>(value) || !block->isEntryBlock() ||
      !isa<BaseMemRefType, TensorType>(value.getType()))
    return Origin::Opaque;
  if (isa<gpu::LaunchOp>(block->getParentOp()))
    return Origin::Attribution;
  return isa<FunctionOpInterface>(block->getParentOp()) ? Origin::Argument
                                                        : Origin::Opaque;
}

/// What the branches to its block pass for `argument`; empty if unknown.
static SmallVector<Value> getBranchOperands(BlockArgument argument) {
  SmallVector<Value> operands;
  for (BlockOperand &edge : argument.getOwner()->getUses()) {
    auto branch = dyn_cast<BranchOpInterface>(edge.getOwner());
    if (!branch)
      return {};
    SuccessorOperands passed =
        branch.getSuccessorOperands(edge.getOperandNumber());
    if (!operands.emplace_back(passed[argument.getArgNumber()]))
      return {};
  }
  return operands;
}

/// The values whose memory `value` may have; empty if it is an origin. A tensor
/// counts as the buffer that bufferization will give it.
static SmallVector<Value> getSources(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<memref::ReallocOp, bufferization::ToBufferOp,
                      bufferization::ToTensorOp, tensor::CastOp,
                      tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                      tensor::ExtractSliceOp>(op))
    return {op->getOperand(0)};
  if (auto select = dyn_cast_if_present<SelectLikeOpInterface>(op))
    return {select.getTrueValue(), select.getFalseValue()};
  Block *block = value.getParentBlock();
  if (!op && !block->isEntryBlock())
    return getBranchOperands(cast<BlockArgument>(value));

  auto branch =
      dyn_cast<RegionBranchOpInterface>(op ? op : block->getParentOp());
  if (!branch)
    return {};
  RegionBranchInverseSuccessorMapping operands;
  branch.getSuccessorInputOperandMapping(operands);
  return llvm::map_to_vector(operands[value],
                             [](OpOperand *operand) { return operand->get(); });
}

static SmallVector<Origin, 2> findOrigins(Value memref) {
  llvm::SmallSetVector<Value, 4> names;
  names.insert(getUnderlyingBuffer(memref));
  SmallVector<Origin, 2> origins;
  for (size_t next = 0; next < names.size(); ++next) {
    Value name = names[next];
    Origin::Kind kind = getKind(name);
    SmallVector<Value> sources;
    if (kind == Origin::Opaque)
      sources = getSources(name);
    if (sources.empty())
      origins.push_back({name, kind});
    for (Value source : sources)
      names.insert(getUnderlyingBuffer(source));
  }
  return origins;
}

/// Whether `buffer` is allocated when `other` already has its value.
static bool isAllocatedAfter(Value buffer, Value other) {
  if (buffer == other || !isAllocation(buffer))
    return false;
  Operation *place =
      other.getParentBlock()->findAncestorOpInBlock(*buffer.getDefiningOp());
  Operation *source = other.getDefiningOp();
  return place && (!source || source->isBeforeInBlock(place));
}

/// Whether `value` is computed once in a call of its function.
static bool isComputedOnce(Value value) {
  Block *block = value.getParentBlock();
  return block->isEntryBlock() &&
         isa<FunctionOpInterface>(block->getParentOp());
}

/// The host has no address in workgroup memory to pass, or to cast.
static bool mayBePassed(Value global, Value argument) {
  Operation *function = argument.getParentBlock()->getParentOp();
  auto kernel = dyn_cast<gpu::GPUFuncOp>(function);
  bool isCalledOnDevice =
      kernel ? !kernel.isKernel()
             : isa_and_present<gpu::GPUModuleOp>(function->getParentOp());
  return isCalledOnDevice ||
         isInWorkgroupMemory(global) == isInWorkgroupMemory(argument);
}

static bool mayOverlap(Origin a, Origin b, ArgumentAliasing arguments) {
  if (a.value == b.value)
    return true;
  if (a.kind > b.kind)
    std::swap(a, b);
  if (b.kind == Origin::Argument &&
      b.value.getParentBlock()->getParentOp()->hasAttr(mayAliasAttrName))
    arguments = ArgumentAliasing::Unknown;
  switch (a.kind) {
  case Origin::Allocation:
    if (b.kind != Origin::Opaque)
      return false;
    if (isComputedOnce(b.value) && isAllocatedAfter(a.value, b.value))
      return false;
    return !LocalAliasAnalysis().alias(a.value, b.value).isNo();
  case Origin::Attribution:
    return b.kind == Origin::Opaque;
  case Origin::Global:
    if (b.kind == Origin::Global)
      return a.value.getDefiningOp<memref::GetGlobalOp>().getName() ==
             b.value.getDefiningOp<memref::GetGlobalOp>().getName();
    return b.kind == Origin::Opaque ||
           (arguments != ArgumentAliasing::NoAlias &&
            mayBePassed(a.value, b.value));
  case Origin::Argument:
    return b.kind == Origin::Opaque || arguments == ArgumentAliasing::Unknown;
  case Origin::Opaque:
    return true;
  }
  llvm_unreachable("unknown kind of origin");
}

static bool mayOverlapAny(Origin origin, ArrayRef<Origin> others,
                          ArgumentAliasing arguments) {
  return llvm::any_of(others, [&](Origin other) {
    return mayOverlap(origin, other, arguments);
  });
}

bool graft::mayAlias(Value a, Value b, ArgumentAliasing arguments) {
  if (!a || !b || a == b)
    return true;
  SmallVector<Origin, 2> others = findOrigins(b);
  return llvm::any_of(findOrigins(a), [&](Origin origin) {
    return mayOverlapAny(origin, others, arguments);
  });
}

bool graft::mayAliasInSameIteration(Value a, Value b,
                                    ArgumentAliasing arguments) {
  if (!a || !b)
    return true;
  a = getUnderlyingBuffer(a);
  b = getUnderlyingBuffer(b);
  // Tracing a value through a chain of loops takes longer than this test, and
  // finding the order of two ops longer than comparing two origins.
  bool areOrigins =
      getKind(a) != Origin::Opaque && getKind(b) != Origin::Opaque;
  if (!areOrigins && (isAllocatedAfter(a, b) || isAllocatedAfter(b, a)))
    return false;
  return mayAlias(a, b, arguments);
}

struct AliasSet::Impl {
  ArgumentAliasing arguments;
  bool holdsAnyMemory = false;
  DenseSet<Value> known = {};
  /// An allocation overlaps only itself and the opaque origins.
  SmallVector<Origin> allocations = {}, opaque = {}, others = {};
};

AliasSet::AliasSet(ArgumentAliasing arguments)
    : impl(std::make_unique<Impl>(Impl{arguments})) {}

AliasSet::~AliasSet() = default;

void AliasSet::insert(Value memref) {
  if (!memref) {
    impl->holdsAnyMemory = true;
    return;
  }
  for (Origin origin : findOrigins(memref)) {
    if (!impl->known.insert(origin.value).second)
      continue;
    if (origin.kind == Origin::Allocation)
      impl->allocations.push_back(origin);
    else if (origin.kind == Origin::Opaque)
      impl->opaque.push_back(origin);
    else
      impl->others.push_back(origin);
  }
}

bool AliasSet::mayAlias(Value memref) const {
  if (impl->holdsAnyMemory || !memref)
    return impl->holdsAnyMemory || !impl->known.empty();
  return llvm::any_of(findOrigins(memref), [&](Origin origin) {
    auto overlaps = [&](ArrayRef<Origin> members) {
      return mayOverlapAny(origin, members, impl->arguments);
    };
    return impl->known.contains(origin.value) || overlaps(impl->opaque) ||
           (origin.kind != Origin::Allocation && overlaps(impl->others)) ||
           (origin.kind == Origin::Opaque && overlaps(impl->allocations));
  });
}
