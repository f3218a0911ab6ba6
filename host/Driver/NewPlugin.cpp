// graft-new-plugin: writes a plugin project from the shipped template.

#include "Driver/Tools.h"
#include "graft/Files.h"
#include "graft/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace graft;
namespace fs = llvm::sys::fs;

/// `text` with the template's placeholder, in both its spellings, set to
/// `name`.
static std::string fillIn(StringRef text, StringRef name) {
  std::string snakeCase = convertToSnakeFromCamelCase(name);
  std::ranges::replace(snakeCase, '-', '_');
  std::string result = join(split(text, "PLUGIN_NAME"), name);
  return join(split(result, "plugin_name"), snakeCase);
}

static LogicalResult checkDestination(StringRef name, StringRef folder) {
  if (name.empty() || !isAlpha(name.front()) ||
      !all_of(name, [](char c) { return isAlnum(c) || c == '_' || c == '-'; }))
    return reportError("expected a letter and then letters, digits, '_' or '-' "
                       "as the name, got '" +
                       name + "'");
  // The bundled plugins, their ops' prefix, and targets that CMake keeps.
  if (is_contained({"core", "linalg", "gpu", "scf", "memref", "bufferization",
                    "test", "graft", "all", "clean", "help", "install"},
                   name))
    return reportError("the name '" + name +
                       "' is taken by Graft or CMake; choose another");
  std::error_code error;
  if (fs::exists(folder) &&
      (fs::directory_iterator(folder, error) != fs::directory_iterator() ||
       error))
    return reportError("'" + folder + "' exists, and is not an empty folder");
  return success();
}

LogicalResult graft::runNewPlugin(int argc, char **argv) {
  cl::OptionCategory category("Arguments");
  cl::opt<std::string> name(cl::Positional, cl::Required, cl::desc("NAME"),
                            cl::cat(category));
  cl::opt<std::string> folder(cl::Positional, cl::Required, cl::desc("DIR"),
                              cl::cat(category));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv,
                              "Writes a working plugin project into DIR.\n");
  if (failed(checkDestination(name, folder)))
    return failure();

  std::string source = getInstallPath("share/graft/template");
  std::vector<OutputFile> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(source, error), end;
       !error && entry != end; entry.increment(error)) {
    if (fs::is_directory(entry->path()))
      continue;
    auto text = MemoryBuffer::getFile(entry->path());
    if (!text)
      return reportError("cannot read '" + entry->path() +
                         "': " + text.getError().message());
    files.push_back({folder + fillIn(entry->path().substr(source.size()), name),
                     fillIn((*text)->getBuffer(), name)});
  }
  if (error)
    return reportError("cannot read '" + source + "': " + error.message());

  for (const OutputFile &file : files)
    if (std::error_code error =
            fs::create_directories(sys::path::parent_path(file.path)))
      return reportError("cannot write '" + file.path +
                         "': " + error.message());
  if (failed(writeFiles(files)))
    return failure();
  outs() << "Wrote the plugin " << name << " to " << folder
         << ". To build and test it, run there:\n\n  cmake -B build ";
  sys::printArg(outs(), "-DCMAKE_PREFIX_PATH=" + getInstallPath(""), false);
  outs() << "\n  cmake --build build\n  ctest --test-dir build\n";
  return success();
}
