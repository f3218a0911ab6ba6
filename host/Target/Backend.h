// What compiles the module that a config's last stage leaves.

#ifndef GRAFT_HOST_TARGET_BACKEND_H
#define GRAFT_HOST_TARGET_BACKEND_H

#include "Config/Config.h"

#include "mlir/IR/BuiltinOps.h"

namespace graft {

/// The output, and what goes beside it. A part that does not apply is empty.
struct Artifacts {
  std::string code;
  std::string launchDescription;
  std::string header;
};

class Backend {
public:
  virtual ~Backend() = default;

  /// The values of --emit that it takes, but for `mlir`.
  virtual llvm::ArrayRef<llvm::StringRef> getKinds() const = 0;

  /// Fails now for whatever would keep `compile` from making this kind of any
  /// module, such as a missing tool.
  virtual llvm::LogicalResult prepare(llvm::StringRef kind) = 0;

  virtual llvm::FailureOr<Artifacts> compile(mlir::ModuleOp module,
                                             llvm::StringRef kind) const = 0;
};

/// The backend for the target of `config`, which must have one. Reports a
/// mistake in the target at its place.
llvm::FailureOr<std::unique_ptr<Backend>> createBackend(const Config &config);

/// Reports a target that has no chip, or one of its `chips` that is not
/// `known`.
llvm::LogicalResult checkChips(const Config &config,
                               llvm::ArrayRef<llvm::StringRef> chips,
                               llvm::ArrayRef<llvm::StringRef> known);

llvm::FailureOr<std::unique_ptr<Backend>>
createCpuBackend(const Config &config);
llvm::FailureOr<std::unique_ptr<Backend>>
createCudaBackend(const Config &config);
llvm::FailureOr<std::unique_ptr<Backend>>
createVulkanBackend(const Config &config);
llvm::FailureOr<std::unique_ptr<Backend>>
createRocmBackend(const Config &config);

} // namespace graft

#endif // GRAFT_HOST_TARGET_BACKEND_H
