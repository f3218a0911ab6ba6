#include "Driver/RunFlags.h"

#include "Driver/Environment.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"

using namespace llvm;
using namespace graft;

LogicalResult RunFlags::parse(Environment &environment, StringRef overview) {
  mlir::registerAsmPrinterCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  for (StringRef name : {"config", "set", "plugin-dir", "no-default-plugins"})
    cl::getRegisteredOptions()[name]->addCategory(category);
  cl::HideUnrelatedOptions(category);
  Arguments &arguments = environment.arguments;
  cl::ParseCommandLineOptions(arguments.getArgc(), arguments.getArgv(),
                              overview);
  if (!arguments.config)
    return reportError("expected a --config, such as --config=cpu");
  if (!arguments.stopAfter.empty())
    return reportError("--stop-after is a flag of graft-opt");
  if (!(timeout >= 0))
    return reportError("expected a --timeout of 0 or more seconds");
  if (tolerance.getNumOccurrences() && !(tolerance >= 0))
    return reportError("expected a --tolerance of 0 or more");
  return success();
}
