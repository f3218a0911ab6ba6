#include "graft/Backend/Programs.h"

#include "graft/Inputs.h"
#include "graft/Report.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;
using namespace graft;

std::vector<std::string> graft::readFolders(ArrayRef<StringRef> variables) {
  std::vector<std::string> folders;
  for (StringRef variable : variables)
    if (auto folder = sys::Process::GetEnv(variable);
        folder && !folder->empty())
      folders.push_back(*folder);
  return folders;
}

std::optional<std::string> graft::findUnder(ArrayRef<std::string> roots,
                                            const Twine &relative) {
  for (const std::string &root : roots)
    if (std::string path = (root + "/" + relative).str();
        sys::fs::is_regular_file(path)) {
      recordInput(path);
      return path;
    }
  return std::nullopt;
}

namespace {
struct Input {
  StringRef name;
  std::function<void(raw_ostream &)> write;
};
} // namespace

static FailureOr<MappedFile> run(ArrayRef<Input> inputs,
                                 MakeCommand makeCommand,
                                 function_ref<std::string()> explain,
                                 bool isPrinted) {
  SmallString<128> parent;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
  // LLVM's createUniqueDirectory would also replace each `%` in `parent`.
  std::string folder = (parent + "/graft-XXXXXX").str();
  if (!mkdtemp(folder.data()))
    return reportError("cannot make a temporary folder in '" + parent +
                       "': " + errnoAsErrorCode().message());
  scope_exit remove([&] { std::ignore = sys::fs::remove_directories(folder); });
  std::vector<std::string> paths;
  Drafts drafts;
  for (const Input &input : inputs) {
    paths.push_back(folder + "/" + input.name.str());
    if (failed(drafts.add(paths.back(), input.write)))
      return failure();
  }
  // An input may hold gigabytes of weights, which Ctrl-C must not leave behind.
  for (const std::string &path : paths)
    sys::RemoveFileOnSignal(path);
  scope_exit forget([&] { for_each(paths, sys::DontRemoveFileOnSignal); });
  if (failed(drafts.commit()))
    return failure();

  // ld.lld fails on an output whose path has a `%`. It inherits this
  // descriptor, which gives the folder another path.
  int descriptor =
      StringRef(folder).contains('%') ? open(folder.c_str(), O_PATH) : -1;
  scope_exit release([&] {
    if (descriptor >= 0)
      close(descriptor);
  });
  std::string output =
      (descriptor < 0 ? folder
                      : "/proc/self/fd/" + std::to_string(descriptor)) +
      "/output";
  std::string problem;
  std::vector<std::string> words = makeCommand(paths, output);
  std::optional<StringRef> redirects[3];
  if (isPrinted)
    redirects[1] = output;
  int status = sys::ExecuteAndWait(words[0], to_vector_of<StringRef>(words),
                                   std::nullopt, redirects, 0, 0, &problem);
  if (status < 0)
    return reportError("cannot run '" + words[0] + "': " + problem);
  auto made = mapFile(output);
  if (status != 0 || !made)
    return reportError("'" + words[0] + "' " + explain());
  return *made;
}

FailureOr<std::string> graft::runOnFiles(std::vector<OutputFile> inputs,
                                         MakeCommand makeCommand,
                                         function_ref<std::string()> explain,
                                         bool isPrinted) {
  std::vector<Input> writers;
  writers.reserve(inputs.size());
  for (OutputFile &input : inputs)
    writers.push_back(
        {input.path, [&](raw_ostream &os) { os << input.contents; }});
  FailureOr<MappedFile> made = run(writers, makeCommand, explain, isPrinted);
  if (failed(made))
    return failure();
  return (*made)->getBuffer().str();
}

FailureOr<MappedFile>
graft::runOnLargeFile(StringRef name, Writer input, MakeCommand makeCommand,
                      function_ref<std::string()> explain) {
  return run(Input{name, input}, makeCommand, explain, /*isPrinted=*/false);
}
