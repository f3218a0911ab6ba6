// The function that a user wants run, with its operands.

#ifndef GRAFT_HOST_RUN_PAYLOAD_H
#define GRAFT_HOST_RUN_PAYLOAD_H

#include "Weights/Resources.h"
#include "graft/Backend/Array.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/SourceMgr.h"

namespace graft {

struct Config;
struct OpenDevice;

/// The config and the device that a payload is meant for. Both outlive it.
struct Destination {
  const Config *config = nullptr;
  const OpenDevice *device = nullptr;
};

struct Payload {
  /// As it was written. Nothing changes it.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::string function;
  /// The arguments, and then the results, which hold no meaningful numbers.
  std::vector<Array> operands;
  size_t numArguments = 0;
  Destination destination;

  /// The positions of what a run produces: results, then memref arguments.
  llvm::SmallVector<size_t> getOutputs() const;

  /// As in "result 0".
  std::string getName(size_t position) const;
};

struct PayloadRequest {
  std::string path;
  /// Empty for the one public function.
  std::string function;
  /// The values of --input: none, or one for each argument.
  std::vector<std::string> inputs;
  uint64_t seed = 0;
  /// The seconds that finding the extents of the results may take; 0 for any.
  double timeout = 0;
  WeightsRequest weights;
};

/// Where a payload lives. It has no threads, so that the process can fork.
struct Workspace {
  explicit Workspace(const mlir::DialectRegistry &registry)
      : context(registry, mlir::MLIRContext::Threading::DISABLED) {}

  /// The module that was imported from this file may point into it.
  std::unique_ptr<llvm::MemoryBuffer> imported;
  mlir::MLIRContext context;
  llvm::SourceMgr sources;
  mlir::SourceMgrDiagnosticHandler handler{sources, &context};
};

/// Parses the file, and makes the operands. Reports its errors.
llvm::FailureOr<Payload> loadPayload(const PayloadRequest &request,
                                     Destination destination,
                                     Workspace &workspace);

} // namespace graft

#endif // GRAFT_HOST_RUN_PAYLOAD_H
