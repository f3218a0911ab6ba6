// The flags of the tools that run a payload.

#ifndef GRAFT_HOST_DRIVER_RUNFLAGS_H
#define GRAFT_HOST_DRIVER_RUNFLAGS_H

#include "Plugins/Import.h"
#include "Run/Payload.h"

#include "llvm/Support/CommandLine.h"

namespace graft {

struct Environment;

struct RunFlags {
  llvm::cl::OptionCategory category{"Graft options"};
  llvm::cl::cat in{category};

  llvm::cl::opt<std::string> path{llvm::cl::Positional, llvm::cl::Required,
                                  llvm::cl::desc("<payload.mlir>"), in};
  llvm::cl::opt<std::string> device{
      "device", llvm::cl::value_desc("name"), in,
      llvm::cl::desc("Where to run; by default, on the config's target")};
  llvm::cl::opt<std::string> entry{
      "entry", llvm::cl::value_desc("function"), in,
      llvm::cl::desc("The function to run, if there are several")};
  llvm::cl::list<std::string> inputs{
      "input", llvm::cl::value_desc("file.npy"), in,
      llvm::cl::desc("The next argument: a file, a number, 'random', or "
                     "'random:4x8' to give its shape")};
  llvm::cl::list<std::string> weights{"weights", llvm::cl::value_desc("file"),
                                      in, llvm::cl::desc(weightsHelp)};
  llvm::cl::opt<uint64_t> seed{"seed", llvm::cl::value_desc("N"), in,
                               llvm::cl::desc("Seeds what is random")};
  llvm::cl::opt<double> tolerance{
      "tolerance", llvm::cl::init(-1), in,
      llvm::cl::desc("The relative error that a check allows in floats")};
  llvm::cl::opt<double> timeout{
      "timeout", llvm::cl::value_desc("seconds"), in,
      llvm::cl::desc("Stop a run that takes longer than this")};

  PayloadRequest getRequest(bool isOnlyTimed = true) const {
    WeightsRequest data{{weights.begin(), weights.end()},
                        seed,
                        isOnlyTimed,
                        entry,
                        hasImporter(path)};
    return {path, entry, {inputs.begin(), inputs.end()}, seed, timeout, data};
  }

  /// Parses the command line, with --help showing only Graft's flags.
  llvm::LogicalResult parse(Environment &environment, llvm::StringRef overview);

  /// Refuses, before any long work, outputs that cannot be written or that
  /// would replace the payload, a file of the config, one of `kept` or each
  /// other.
  llvm::LogicalResult checkOutputs(llvm::ArrayRef<std::string> outputs,
                                   std::vector<std::string> kept = {}) const;
};

} // namespace graft

#endif // GRAFT_HOST_DRIVER_RUNFLAGS_H
