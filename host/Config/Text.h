// The text of a setting: where its words were written, and its references.

#ifndef GRAFT_HOST_CONFIG_TEXT_H
#define GRAFT_HOST_CONFIG_TEXT_H

#include "Config/Config.h"

namespace graft {

/// The place of `word`, which must point into the text of `setting`. What a
/// reference brought in has the place of that reference.
Place locate(const Setting &setting, llvm::StringRef word);

void reportWarning(const Place &place, const llvm::Twine &message);

/// Replaces references by their values, within the limits of one config.
class ReferenceFiller {
public:
  /// Graft writes `${name}`; lighthouse writes `$name`.
  enum class Syntax { Braced, BracedOrBare };
  /// Gives the value of `name`, or reports an error at `reference`, which
  /// points into the text that is being filled.
  using Lookup = llvm::function_ref<llvm::FailureOr<std::string>(
      llvm::StringRef name, llvm::StringRef reference)>;

  llvm::LogicalResult fill(Setting &setting, Syntax syntax, Lookup lookup);

private:
  size_t numBytes = 0;
};

} // namespace graft

#endif // GRAFT_HOST_CONFIG_TEXT_H
