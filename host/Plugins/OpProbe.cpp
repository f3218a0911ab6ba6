#include "Plugins/OpProbe.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"

using namespace mlir;

/// The transform ops that `registry` gives, with the class of each.
static llvm::StringMap<TypeID>
getTransformOps(const DialectRegistry &registry) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadDialect<transform::TransformDialect>();
  llvm::StringMap<TypeID> ops;
  for (OperationName op : context.getRegisteredOperations())
    if (op.getDialectNamespace() == "transform")
      ops[op.getStringRef()] = op.getTypeID();
  return ops;
}

static llvm::Error makeTakenError(StringRef name) {
  return llvm::createStringError("expected new op names, found '" + name +
                                 "', which MLIR or another plugin defines");
}

llvm::Error graft::checkOpNamesAreFree(const Manifest &manifest,
                                       const DialectRegistry &registry) {
  // Loading the dialect is slow, and MLIR has no op under this prefix.
  if (llvm::all_of(manifest.ops, [](const Manifest::Op &op) {
        return op.name.starts_with("transform.graft.");
      }))
    return llvm::Error::success();
  llvm::StringMap<TypeID> taken = getTransformOps(registry);
  for (const Manifest::Op &op : manifest.ops)
    if (taken.contains(op.name))
      return makeTakenError(op.name);
  return llvm::Error::success();
}

llvm::Error graft::addPlainPlugin(const DialectRegistry &plugin,
                                  DialectRegistry &registry) {
  llvm::StringMap<TypeID> own = getTransformOps(plugin);
  llvm::StringMap<TypeID> taken = getTransformOps(registry);
  for (const auto &[name, id] : own)
    if (taken.contains(name) && taken.at(name) != id)
      return makeTakenError(name);

  plugin.appendTo(registry);
  taken = getTransformOps(registry);
  for (StringRef name : own.keys())
    if (!taken.contains(name))
      return llvm::createStringError(
          "expected it to register '" + name +
          "', found its extension dropped, since another plugin's extension "
          "class has the same name; rename it, or give it an explicit TypeID");
  return llvm::Error::success();
}
