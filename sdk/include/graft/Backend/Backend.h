// A target's back end: what compiles the module that a config's last stage
// leaves. A Graft_Target of graft/Backend.td names the function that makes one.
//
// Later versions add virtual methods at the end of a class, and call those of
// a plugin only if it was built with them.

#ifndef GRAFT_BACKEND_BACKEND_H
#define GRAFT_BACKEND_BACKEND_H

#include "graft/LargeFiles.h"
#include "graft/Report.h"

#include "mlir/IR/BuiltinOps.h"

namespace graft {

/// What a config says of its target. It outlives the back end.
class TargetOptions {
public:
  virtual ~TargetOptions();

  virtual llvm::StringRef getKind() const = 0;
  /// Empty if the config names none.
  virtual llvm::StringRef getChip() const = 0;
  /// A param of the config, as `${name}` spells it.
  virtual std::optional<std::string> getParam(llvm::StringRef name) const = 0;

  /// Prints an error at the config's `chip`, or else at its `kind`, and returns
  /// failure.
  virtual llvm::LogicalResult reportError(const llvm::Twine &message) const = 0;

  /// The target's `triple` and `features`; empty if the config has none.
  virtual llvm::StringRef getTriple() const;
  virtual llvm::StringRef getFeatures() const;
  /// The files of the config's `link`, in order. Each exists, has an absolute
  /// path, and is recorded as an input.
  virtual std::vector<std::string> getLinkedFiles() const;
  /// Like reportError, but at the place that gave `value`: the triple, the
  /// features or a linked file.
  virtual llvm::LogicalResult reportErrorAt(llvm::StringRef value,
                                            const llvm::Twine &message) const;
};

/// Reports a target that has no chip, or one of its `chips` that is not
/// `known`.
llvm::LogicalResult checkChips(const TargetOptions &options,
                               llvm::ArrayRef<llvm::StringRef> chips,
                               llvm::ArrayRef<llvm::StringRef> known);

/// Takes the output and what goes beside it. The host writes them all or none.
class Artifacts {
public:
  virtual ~Artifacts();

  virtual void setCode(std::string bytes) = 0;
  virtual void setHeader(std::string text) = 0;
  virtual void setLaunchDescription(std::string text) = 0;

  /// The same for what may be too large to hold in memory. These call `write`
  /// before they return, and report their errors.
  virtual llvm::LogicalResult writeCode(Writer write);
  virtual llvm::LogicalResult writeLaunchDescription(Writer write);

  /// The name of the file beside the output in which the user wants the
  /// weights; empty if they go in the output. See graft/Backend/Weights.h.
  virtual llvm::StringRef getWeightsFile() const;
  virtual llvm::LogicalResult writeWeights(Writer write);
};

/// A `kind` below is the name of one of the target's outputs. Each method
/// reports its own errors.
class Backend {
public:
  virtual ~Backend();

  /// Adds what `compile` and the target's devices need of a context, such as a
  /// dialect's translation to LLVM IR.
  virtual void getDependentDialects(mlir::DialectRegistry &registry) const;

  /// Adds the facts that schedules and their ops may rely on; see
  /// graft/Hardware.h.
  virtual void describeHardware(mlir::Builder &builder,
                                mlir::NamedAttrList &facts) const;

  /// Fails now for whatever would keep `compile` from making this kind of any
  /// module, such as a missing tool.
  virtual llvm::LogicalResult prepare(llvm::StringRef kind);

  virtual llvm::LogicalResult compile(mlir::ModuleOp module,
                                      llvm::StringRef kind,
                                      Artifacts &artifacts) const = 0;
};

} // namespace graft

#endif // GRAFT_BACKEND_BACKEND_H
