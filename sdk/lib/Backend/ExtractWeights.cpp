// Takes the weights out of a module in the LLVM dialect.

#include "WeightsImpl.h"
#include "graft/Types.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace graft;

/// Whether the global's type lays out its elements as a buffer does.
static bool holdsWeights(LLVM::GlobalOp global, const DataLayout &layout) {
  if (!WeightsImpl::admits(global.getValueOrNull()))
    return false;
  auto contents = cast<ElementsAttr>(global.getValueOrNull());
  return layout.getTypeSize(global.getType()) ==
         static_cast<uint64_t>(contents.getNumElements() *
                               getElementBytes(contents.getElementType()));
}

static bool canMove(LLVM::GlobalOp global, ArrayRef<Operation *> users) {
  return global.getConstant() && global.getAddrSpace() == 0 &&
         !global.getSection() &&
         global.getAlignment().value_or(1) <= weightAlignment &&
         llvm::all_of(users, [](Operation *user) {
           return isa<LLVM::AddressOfOp>(user) &&
                  user->getParentOfType<LLVM::LLVMFuncOp>();
         });
}

/// LLVM would make an object of each row, or even of each element.
static void flatten(LLVM::GlobalOp global) {
  llvm::BumpPtrAllocator copies;
  StringRef bytes =
      getStoredBytes(cast<TypedAttr>(global.getValueOrNull()), copies);
  Builder b(global);
  global.setAlignment(global.getAlignment().value_or(weightAlignment));
  global.setGlobalType(LLVM::LLVMArrayType::get(b.getI8Type(), bytes.size()));
  global.setValueAttr(b.getStringAttr(bytes));
}

static void readFromTable(Operation *address, size_t position) {
  ImplicitLocOpBuilder b(address->getLoc(), address);
  Type pointer = address->getResult(0).getType();
  Value table = LLVM::AddressOfOp::create(b, pointer, weightsTableName);
  Value slot = LLVM::GEPOp::create(
      b, pointer, pointer, table,
      ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(position)});
  address->replaceAllUsesWith(LLVM::LoadOp::create(b, pointer, slot));
  address->erase();
}

Weights Weights::extract(ModuleOp module, bool keepsAll) {
  auto impl = std::make_shared<WeightsImpl>();
  DataLayout layout(module);
  SmallVector<LLVM::GlobalOp> globals;
  for (auto global : module.getOps<LLVM::GlobalOp>())
    if (holdsWeights(global, layout))
      globals.push_back(global);
  if (globals.empty())
    return Weights(std::move(impl));

  SymbolTableCollection tables;
  SymbolUserMap users(tables, module);
  keepsAll |= module.lookupSymbol(weightsTableName) != nullptr;
  for (LLVM::GlobalOp global : globals) {
    if (keepsAll || !canMove(global, users.getUsers(global))) {
      flatten(global);
      continue;
    }
    uint64_t alignment = global.getAlignment().value_or(
        layout.getTypeABIAlignment(global.getType()));
    for (Operation *user : users.getUsers(global))
      readFromTable(user, impl->add(global.getValueOrNull(), alignment));
    global.erase();
  }
  if (impl->tensors.empty())
    return Weights(std::move(impl));
  auto b = OpBuilder::atBlockBegin(module.getBody());
  auto pointer = LLVM::LLVMPointerType::get(b.getContext());
  LLVM::GlobalOp::create(
      b, module.getLoc(),
      LLVM::LLVMArrayType::get(pointer, impl->tensors.size()),
      /*isConstant=*/false, LLVM::Linkage::External, weightsTableName,
      Attribute());
  return Weights(std::move(impl));
}
