#include "Driver/RunFlags.h"

#include "Driver/Environment.h"
#include "Support/Overwrites.h"
#include "graft/Files.h"
#include "graft/Inputs.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace graft;

LogicalResult RunFlags::parse(Environment &environment, StringRef overview) {
  mlir::registerAsmPrinterCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  for (StringRef name : {"config", "set", "plugin-dir", "no-default-plugins",
                         "cache-dir", "compile-threads"})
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

LogicalResult RunFlags::checkOutputs(ArrayRef<std::string> outputs,
                                     std::vector<std::string> kept) const {
  append_range(kept, getRecordedInputs());
  append_range(kept, weights);
  kept.push_back(path);
  if (failed(checkOverwrites(outputs, kept)))
    return failure();
  for (const std::string &output : outputs) {
    if (isStream(output))
      continue;
    std::filesystem::path place = resolveLinks(output);
    if (std::error_code error =
            sys::fs::is_directory(place.string())
                ? make_error_code(std::errc::is_a_directory)
                : sys::fs::access(place.parent_path().string() + "/",
                                  sys::fs::AccessMode::Write))
      return reportError("cannot write '" + output + "': " + error.message());
  }
  return success();
}
