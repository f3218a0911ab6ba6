#include "Plugins/Import.h"

#include "Plugins/Provided.h"
#include "graft/Importer.h"
#include "graft/Nesting.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace graft;

static StringRef getExtension(StringRef path) {
  return llvm::sys::path::extension(path).substr(1);
}

bool graft::hasImporter(StringRef path) {
  return Provided(&Manifest::importers).find(getExtension(path));
}

OwningOpRef<ModuleOp> graft::importFile(llvm::MemoryBufferRef file,
                                        MLIRContext &context) {
  Provided importers(&Manifest::importers);
  auto create = importers.getFactory<std::unique_ptr<Importer>()>(
      "importer", *importers.find(getExtension(file.getBufferIdentifier())));
  if (failed(create))
    return nullptr;
  OwningOpRef<ModuleOp> module = (*create)()->read(file, context);
  if (!module || failed(checkRegionNesting(*module)) || failed(verify(*module)))
    return nullptr;
  return module;
}

std::unique_ptr<llvm::MemoryBuffer>
ImportedModule::read(std::unique_ptr<llvm::MemoryBuffer> file,
                     const DialectRegistry &registry) {
  source = std::move(file);
  origin =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler handler(sources, origin.get());
  OwningOpRef<ModuleOp> module = importFile(*source, *origin);
  SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream os(bytes);
  BytecodeWriterConfig config;
  config.setElideResourceDataFlag();
  if (!module || failed(writeBytecodeToFile(*module, os, config)))
    return nullptr;
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(
      std::move(bytes), source->getBufferIdentifier());
}

void ImportedModule::restoreResources(MLIRContext *context) {
  if (!origin)
    return;
  auto getBlobs = [](MLIRContext *owner) -> DialectResourceBlobManager & {
    return DenseResourceElementsHandle::getManagerInterface(owner)
        .getBlobManager();
  };
  SmallVector<StringRef> names;
  getBlobs(context).getBlobMap(
      [&](const auto &entries) { llvm::append_range(names, entries.keys()); });
  for (StringRef name : names)
    if (auto *entry = getBlobs(origin.get()).lookup(name);
        entry && entry->getBlob())
      getBlobs(context).update(name, std::move(*entry->getBlob()));
}
