// The words of a textual pass pipeline. MLIR's parser keeps them to itself.

#ifndef GRAFT_HOST_PIPELINE_PASSTEXT_H
#define GRAFT_HOST_PIPELINE_PASSTEXT_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/LogicalResult.h"

#include <vector>

namespace graft {

/// A pass, or the name of the op that a nested pipeline runs on. The strings
/// point into the pipeline's text.
struct PassWord {
  llvm::StringRef name;
  llvm::StringRef options;
  /// The op that the pipeline around it runs on.
  llvm::StringRef anchor;
  bool isAnchor = false;
};

struct PassOption {
  llvm::StringRef key;
  /// Without the quotes or braces around it.
  llvm::StringRef value;
};

using WordErrorHandler = llvm::function_ref<llvm::LogicalResult(
    llvm::StringRef word, const llvm::Twine &message)>;

/// The words of `text`, which runs on `anchor`. Those of a pipeline that is an
/// option of a pass come before that pass.
llvm::FailureOr<std::vector<PassWord>> splitPipeline(llvm::StringRef text,
                                                     llvm::StringRef anchor,
                                                     WordErrorHandler onError);

llvm::SmallVector<PassOption> splitOptions(llvm::StringRef options);

/// A pipeline copied from --pass-pipeline is wrapped in its anchor. Kept, that
/// would select only nested modules, and silently run nothing.
llvm::StringRef dropModuleAnchor(llvm::StringRef pipeline);

/// The files of the transform libraries that a pipeline's options name.
std::vector<std::string> findLibraries(llvm::StringRef pipeline);

/// Records the schedules and transform libraries that a pipeline's options name
/// as inputs for the depfile.
void recordPipelineInputs(llvm::StringRef pipeline);

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_PASSTEXT_H
