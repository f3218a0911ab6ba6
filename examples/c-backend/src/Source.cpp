#include "Source.h"

#include "Writer.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace cbackend;
using llvm::formatv;

constexpr StringRef prelude =
#include "Prelude.inc"
    ;

/// The highest rank of a memref, and at least 1.
static int64_t getRank(ModuleOp module) {
  int64_t rank = 1;
  auto add = [&](TypeRange types) {
    for (Type type : types)
      if (auto buffer = dyn_cast<MemRefType>(type))
        rank = std::max(rank, buffer.getRank());
  };
  module.walk([&](Operation *op) { add(op->getResultTypes()); });
  module.walk([&](Block *block) { add(block->getArgumentTypes()); });
  return rank;
}

FailureOr<Source> cbackend::writeSource(ModuleOp module) {
  Source source;
  std::string definitions;
  CWriter writer(definitions);
  for (auto global : module.getOps<memref::GlobalOp>())
    if (failed(writer.writeGlobal(global)))
      return failure();
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic())
      continue;
    FailureOr<graft::CFunction> interface = graft::readCFunction(function);
    if (failed(interface) || failed(writer.writeFunction(function, *interface)))
      return failure();
    source.functions.push_back(*interface);
  }
  if (failed(graft::checkCNames(source.functions, module.getLoc())))
    return failure();
  source.text =
      formatv("{0}\n#define GRAFT_RANK {1}\n{2}\n{3}",
              graft::writeHeader(source.functions, /*hasStream=*/false),
              getRank(module), prelude, definitions);
  return source;
}
