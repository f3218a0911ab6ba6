// The target `c`: what `graft-opt --emit=c` writes.

#include "CBackend.h.inc"
#include "Source.h"
#include "graft/Backend/Backend.h"

using namespace mlir;
using namespace graft;

namespace {

struct CBackend : Backend {
  LogicalResult compile(ModuleOp module, StringRef,
                        Artifacts &artifacts) const override {
    FailureOr<cbackend::Source> source = cbackend::writeSource(module);
    if (failed(source))
      return failure();
    artifacts.setCode(source->text);
    artifacts.setHeader(writeHeader(source->functions, /*hasStream=*/false));
    return success();
  }
};

} // namespace

FailureOr<std::unique_ptr<Backend>>
cbackend::createBackend(const TargetOptions &options) {
  if (!options.getChip().empty())
    return options.reportError("the target 'c' takes no chip");
  return {std::make_unique<CBackend>()};
}
