#include "Plugins/Import.h"

#include "Plugins/Provided.h"
#include "graft/Importer.h"
#include "graft/Nesting.h"

#include "mlir/Bytecode/BytecodeWriter.h"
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
graft::importAsBytecode(llvm::MemoryBufferRef file,
                        const DialectRegistry &registry) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler handler(sources, &context);
  OwningOpRef<ModuleOp> module = importFile(file, context);
  SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream os(bytes);
  if (!module || failed(writeBytecodeToFile(*module, os)))
    return nullptr;
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(
      std::move(bytes), file.getBufferIdentifier());
}
