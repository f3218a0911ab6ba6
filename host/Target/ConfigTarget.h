// A config's target, and its back end.

#ifndef GRAFT_HOST_TARGET_CONFIGTARGET_H
#define GRAFT_HOST_TARGET_CONFIGTARGET_H

#include "Config/Config.h"
#include "Manifest.h"
#include "graft/Backend/Backend.h"

namespace graft {

/// What a back end or a device sees of a config, which must outlive it.
class ConfigOptions final : public TargetOptions {
public:
  explicit ConfigOptions(const Config &config) : config(config) {}

  llvm::StringRef getKind() const override { return config.targetKind.text; }
  llvm::StringRef getChip() const override { return config.chip.text; }
  std::optional<std::string> getParam(llvm::StringRef name) const override;
  llvm::LogicalResult reportError(const llvm::Twine &message) const override;
  llvm::StringRef getTriple() const override { return config.triple.text; }
  llvm::StringRef getFeatures() const override { return config.features.text; }
  std::vector<std::string> getLinkedFiles() const override;
  llvm::LogicalResult reportErrorAt(llvm::StringRef value,
                                    const llvm::Twine &message) const override;

  /// Whether this process has called getParam with `name`, for any config.
  static bool wasAskedFor(llvm::StringRef name);

private:
  const Config &config;
};

struct ConfigTarget {
  /// For a config that has a target, and outlives this. Loads the target's
  /// plugin, and reports a mistake in the target at its place.
  static llvm::FailureOr<ConfigTarget> create(const Config &config);

  /// Reports at `wanted` unless the target has that output.
  llvm::FailureOr<const Manifest::Output *>
  findOutput(const Setting &wanted) const;

  const Manifest::Target *entry = nullptr;
  std::unique_ptr<ConfigOptions> options;
  std::unique_ptr<Backend> backend;
};

/// Reports an `emit` of the config that no target has. Loads no plugin.
llvm::LogicalResult checkEmitIsKnown(const Config &config);

} // namespace graft

#endif // GRAFT_HOST_TARGET_CONFIGTARGET_H
