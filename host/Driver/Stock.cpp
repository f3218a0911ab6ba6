#include "Driver/Stock.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"

using namespace mlir;

// MLIR ships the library of its transform test ops without headers.
namespace test {
void registerTestTransformDialectExtension(DialectRegistry &registry);
} // namespace test
namespace mlir::test {
void registerTestTransformDialectEraseSchedulePass();
} // namespace mlir::test

void graft::registerStock(DialectRegistry &registry) {
  registerAllPasses();
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllGPUToLLVMIRTranslations(registry);
  ::test::registerTestTransformDialectExtension(registry);
  mlir::test::registerTestTransformDialectEraseSchedulePass();
}
