#include "graft/Files.h"

#include "graft/Report.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace graft;
namespace fs = llvm::sys::fs;

std::string graft::getInstallPath(const Twine &relative) {
  static const std::string tool = fs::getMainExecutable("", nullptr);
  SmallString<128> path = sys::path::parent_path(sys::path::parent_path(tool));
  sys::path::append(path, relative);
  return std::string(path);
}

std::string graft::makeAbsolute(const Twine &path) {
  SmallString<128> result;
  path.toVector(result);
  if (fs::make_absolute(result))
    return path.str();
  sys::path::remove_dots(result);
  return std::string(result);
}

ErrorOr<std::vector<std::string>> graft::listFiles(const Twine &folder,
                                                   StringRef extension) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    if (sys::path::extension(entry->path()) == extension)
      paths.push_back(entry->path());
  if (error)
    return error;
  llvm::sort(paths);
  return paths;
}

bool graft::isStream(StringRef path) {
  bool isOther = false;
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr" ||
         (!fs::is_other(path, isOther) && isOther);
}

static Error write(raw_fd_ostream &os, StringRef contents) {
  os << contents;
  os.flush();
  std::error_code error = os.error();
  os.clear_error();
  return errorCodeToError(error);
}

namespace {
/// A finished file that waits beside its destination.
struct Draft {
  fs::TempFile file;
  std::string destination;
};
} // namespace

static Error writeOrDraft(const OutputFile &output,
                          std::vector<Draft> &drafts) {
  if (isStream(output.path)) {
    std::error_code error;
    raw_fd_ostream os(output.path, error);
    return error ? errorCodeToError(error) : write(os, output.contents);
  }
  if (fs::is_directory(output.path))
    return errorCodeToError(make_error_code(std::errc::is_a_directory));

  // A link is written through, and a file keeps its mode.
  SmallString<128> destination;
  if (fs::real_path(output.path, destination))
    destination = output.path;
  Expected<fs::TempFile> file = fs::TempFile::create(destination + ".%%%%%%");
  if (!file)
    return file.takeError();
  if (ErrorOr<fs::perms> mode = fs::getPermissions(destination))
    std::ignore = fs::setPermissions(file->FD, *mode);
  raw_fd_ostream os(file->FD, /*shouldClose=*/false);
  drafts.push_back({std::move(*file), std::string(destination)});
  return write(os, output.contents);
}

LogicalResult graft::writeFiles(ArrayRef<OutputFile> files) {
  std::vector<Draft> drafts;
  scope_exit discard([&] {
    for (Draft &draft : drafts)
      consumeError(draft.file.discard());
  });
  auto report = [](StringRef path, Error error) {
    return reportError("cannot write '" + path +
                       "': " + toString(std::move(error)));
  };
  for (const OutputFile &output : files)
    if (Error error = writeOrDraft(output, drafts))
      return report(output.path, std::move(error));
  while (!drafts.empty()) {
    Draft draft = std::move(drafts.back());
    drafts.pop_back();
    if (Error error = draft.file.keep(draft.destination))
      return report(draft.destination, std::move(error));
  }
  return success();
}
