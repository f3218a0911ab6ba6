// What stages are called, and which of them a name stands for.

#ifndef GRAFT_HOST_CONFIG_STAGENAMES_H
#define GRAFT_HOST_CONFIG_STAGENAMES_H

#include "Config/Config.h"

namespace graft {

/// Makes `stage` a part of `name/part`, below which its own name goes on. With
/// an empty `name`, it keeps that name and only gains the part.
void nestStage(Stage &stage, llvm::StringRef name, llvm::StringRef part);

/// The full names of a pipeline's stages. Each is `name/part`, and then a
/// number if that would stand for other stages too.
class StageNames {
public:
  explicit StageNames(llvm::ArrayRef<Stage> stages);

  /// Empty for a stage with neither a name nor a part.
  llvm::StringRef operator[](size_t index) const { return fullNames[index]; }

  /// The positions, in order, of the stages whose `name` is `wanted`. If there
  /// are none, of those whose full name is `wanted` or lies below it.
  llvm::SmallVector<size_t> find(llvm::StringRef wanted) const;

  /// The end of a message that says that no stage is named `wanted`.
  std::string suggest(llvm::StringRef wanted) const;

private:
  std::vector<std::string> names, fullNames;
};

} // namespace graft

#endif // GRAFT_HOST_CONFIG_STAGENAMES_H
