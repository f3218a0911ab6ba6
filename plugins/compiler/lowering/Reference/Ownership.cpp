#include "Reference/Ownership.h"

#include "Reference/Builders.h"
#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::reference;

bool reference::isView(Operation *op) {
  return isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
             tensor::ReshapeOp>(op) ||
         (isa<UnrealizedConversionCastOp>(op) && op->getNumOperands() == 1 &&
          op->getNumResults() == 1 &&
          isa<TensorType>(op->getOperand(0).getType()) &&
          isa<TensorType>(op->getResult(0).getType()));
}

bool reference::isControlFlow(Operation *op) {
  return isa<RegionBranchOpInterface, RegionBranchTerminatorOpInterface,
             BranchOpInterface, func::CallOp, func::CallIndirectOp>(op) &&
         !isa<scf::ForallOp, scf::ParallelOp>(op);
}

bool reference::readsConstantMemory(Operation *op) {
  if (auto load = dyn_cast<ml_program::GlobalLoadOp>(op)) {
    auto global = SymbolTable::lookupNearestSymbolFrom<ml_program::GlobalOp>(
        op, load.getGlobal());
    return global && !global.getIsMutable();
  }
  if (!isa<bufferization::ToTensorOp>(op))
    return isa<arith::ConstantOp, ml_program::GlobalLoadConstOp>(op);
  auto argument = dyn_cast<BlockArgument>(op->getOperand(0));
  if (!argument || !argument.getOwner()->isEntryBlock())
    return false;
  auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  auto type = dyn_cast<MemRefType>(argument.getType());
  return function && type && type.getLayout().isIdentity() &&
         !type.getMemorySpace() &&
         function.getArgAttr(argument.getArgNumber(), readOnlyAttrName);
}

/// A memref knows its extents even after its buffer is gone.
static bool needsElements(OpOperand &use) {
  return !isa<tensor::DimOp, tensor::RankOp>(use.getOwner());
}

static size_t countUses(Value tensor, Operation *within) {
  return llvm::count_if(tensor.getUses(), [&](OpOperand &use) {
    return needsElements(use) && within->isAncestor(use.getOwner());
  });
}

/// Whether exactly one of the regions of `op` runs, once.
static bool isBranch(Operation *op) {
  return isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(op) &&
         llvm::all_of(op->getRegions(),
                      [](Region &region) { return region.hasOneBlock(); });
}

static Value createCopy(LocBuilder &b, Value tensor) {
  if (Operation *empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return b.clone(*empty)->getResult(0);
  // The op's own builders take only ranked tensors.
  return bufferization::AllocTensorOp::create(b, tensor.getType(), ValueRange(),
                                              tensor, /*size_hint=*/Value(),
                                              /*memory_space=*/Attribute())
      ->getResult(0);
}

namespace {

/// The tensors that own their buffers in one block.
class Owners {
public:
  explicit Owners(Block &block) : block(block) {}

  /// Adds `tensor`, or frees it where `b` points if the block does not use it.
  void add(LocBuilder &b, Value tensor);

  bool contains(Value tensor) const { return all.contains(tensor); }

  /// Those whose last use is `op`, or lies within it.
  Values getEndingAt(Operation *op) const { return endings.lookup(op); }

private:
  Block &block;
  DenseSet<Value> all;
  DenseMap<Operation *, Values> endings;
};

class Separator {
public:
  explicit Separator(ModuleOp module) {
    module.walk([&](func::ConstantOp address) {
      calledIndirectly.insert(address.getValueAttr().getAttr());
    });
  }

  /// `inherited` are tensors of an outer block, of which this one must dispose.
  void visit(Block &block, ValueRange inherited);

private:
  bool takesBuffer(OpOperand &use);
  bool ownsBuffer(BlockArgument argument);
  void visit(Operation *op, Owners &owners);

  SymbolTableCollection symbols;
  DenseSet<Attribute> calledIndirectly;
  DenseMap<Value, bool> ownedArguments;
};

} // namespace

void Owners::add(LocBuilder &b, Value tensor) {
  if (!isa<TensorType>(tensor.getType()))
    return;
  Operation *last = nullptr;
  for (OpOperand &use : tensor.getUses()) {
    if (!needsElements(use))
      continue;
    Operation *user = block.findAncestorOpInBlock(*use.getOwner());
    // What a later block of the region needs is lent until the call ends.
    if (!user && tensor.getParentBlock() == &block)
      return;
    if (user && (!last || last->isBeforeInBlock(user)))
      last = user;
  }
  if (!last) {
    bufferization::DeallocTensorOp::create(b, tensor);
    return;
  }
  all.insert(tensor);
  endings[last].push_back(tensor);
}

bool Separator::takesBuffer(OpOperand &use) {
  Operation *op = use.getOwner();
  if (!isa<TensorType>(use.get().getType()))
    return false;
  if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee =
        symbols.lookupNearestSymbolFrom<func::FuncOp>(op, call.getCalleeAttr());
    return callee && !callee.isExternal() &&
           ownsBuffer(callee.getArgument(use.getOperandNumber()));
  }
  if (auto write = dyn_cast<DestinationStyleOpInterface>(op))
    return write.isDpsInit(&use);
  if (isView(op) || isa<bufferization::ToBufferOp, vector::ScatterOp>(op))
    return use.getOperandNumber() == 0;
  return isControlFlow(op) && !isa<func::CallIndirectOp>(op);
}

/// A function owns just the arguments that it writes or returns, so that a
/// call copies neither what it only reads, nor what its caller is done with.
bool Separator::ownsBuffer(BlockArgument argument) {
  Block *block = argument.getOwner();
  auto function = dyn_cast<func::FuncOp>(block->getParentOp());
  if (!function || !block->isEntryBlock())
    return true;
  if (function.isPublic() || calledIndirectly.contains(function.getNameAttr()))
    return false;
  // The first answer ends a recursion. Either is sound, since callers and
  // callee both go by the last.
  if (ownedArguments.try_emplace(argument, false).second) {
    bool isTaken = llvm::any_of(argument.getUses(), [&](OpOperand &use) {
      return !isView(use.getOwner()) && takesBuffer(use);
    });
    ownedArguments[argument] = isTaken;
  }
  return ownedArguments[argument];
}

void Separator::visit(Operation *op, Owners &owners) {
  LocBuilder b(op->getLoc(), op);
  Values ending = owners.getEndingAt(op);
  bool borrows = readsConstantMemory(op) ||
                 (isView(op) && !owners.contains(op->getOperand(0)));
  for (OpOperand &use : op->getOpOperands()) {
    if (borrows || !takesBuffer(use))
      continue;
    if (llvm::is_contained(ending, use.get()) && countUses(use.get(), op) == 1)
      llvm::erase(ending, use.get());
    else
      use.set(createCopy(b, use.get()));
  }

  Values inherited;
  if (isBranch(op))
    std::swap(inherited, ending);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      visit(block, inherited);

  // A terminator takes all its operands, so only their copies have read these.
  if (!op->hasTrait<OpTrait::IsTerminator>())
    b.setInsertionPointAfter(op);
  for (Value tensor : ending)
    bufferization::DeallocTensorOp::create(b, tensor);
  if (!borrows)
    for (Value result : op->getResults())
      owners.add(b, result);
}

void Separator::visit(Block &block, ValueRange inherited) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  auto b = LocBuilder::atBlockBegin(block.getParentOp()->getLoc(), &block);
  Owners owners(block);
  for (Value tensor : inherited)
    owners.add(b, tensor);
  for (BlockArgument argument : block.getArguments())
    if (ownsBuffer(argument))
      owners.add(b, argument);
  for (Operation *op : ops)
    visit(op, owners);
}

void reference::separateOwners(ModuleOp module) {
  Separator(module).visit(*module.getBody(), {});
}
