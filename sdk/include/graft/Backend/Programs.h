// Other people's tools: finding their files, and running them.

#ifndef GRAFT_BACKEND_PROGRAMS_H
#define GRAFT_BACKEND_PROGRAMS_H

#include "graft/Files.h"
#include "graft/LargeFiles.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace graft {

/// The values of those `variables` of the environment that have one.
std::vector<std::string> readFolders(llvm::ArrayRef<llvm::StringRef> variables);

/// The file `relative` in the first of `roots` that has it. It counts as an
/// input of the run.
std::optional<std::string> findUnder(llvm::ArrayRef<std::string> roots,
                                     const llvm::Twine &relative);

/// A program's path and its arguments, given the paths of its files.
using MakeCommand = llvm::function_ref<std::vector<std::string>(
    llvm::ArrayRef<std::string> inputs, const std::string &output)>;

/// Runs a program on temporary files that hold `inputs`, whose paths are bare
/// names, and gives the file that it writes, or else what it prints. If the
/// program fails, the error is "'PROGRAM' " and then `explain()`.
llvm::FailureOr<std::string>
runOnFiles(std::vector<OutputFile> inputs, MakeCommand makeCommand,
           llvm::function_ref<std::string()> explain, bool isPrinted = false);

/// The same for one input and an output that need not fit in memory.
llvm::FailureOr<MappedFile>
runOnLargeFile(llvm::StringRef name, Writer input, MakeCommand makeCommand,
               llvm::function_ref<std::string()> explain);

} // namespace graft

#endif // GRAFT_BACKEND_PROGRAMS_H
