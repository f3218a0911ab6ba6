#include "graft/Clone.h"

using namespace mlir;

Operation *graft::cloneWithResultTypes(Operation *op,
                                       std::optional<TypeRange> types,
                                       IRMapping &mapping,
                                       Operation::CloneOptions options) {
  if (!types)
    return op->clone(mapping, options);

  auto lookup = [&](auto entity) { return mapping.lookupOrDefault(entity); };
  SmallVector<Value> operands;
  if (options.shouldCloneOperands())
    operands = llvm::map_to_vector(op->getOperands(), lookup);
  SmallVector<Block *> successors =
      llvm::map_to_vector(op->getSuccessors(), lookup);

  Operation *clone =
      Operation::create(op->getLoc(), op->getName(), *types, operands,
                        op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
                        successors, op->getNumRegions());
  mapping.map(op, clone);
  if (options.shouldCloneRegions())
    for (auto [from, to] : llvm::zip(op->getRegions(), clone->getRegions()))
      from.cloneInto(&to, mapping);
  return clone;
}
