#include "graft/Files.h"

#include "graft/LargeFiles.h"
#include "graft/Report.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <csignal>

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

namespace {

/// While it lives, a closed pipe or the limit on a file's size makes a write of
/// this thread fail, where a signal would end the process.
class WriteSignalBlocker {
public:
  WriteSignalBlocker() {
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
  }

  ~WriteSignalBlocker() {
    const timespec now = {};
    while (sigtimedwait(&signals, nullptr, &now) > 0)
      ;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

private:
  sigset_t signals{}, before{};
};

/// A file that waits beside its destination.
struct Draft {
  std::string path, destination;
};

} // namespace

struct LLVM_LIBRARY_VISIBILITY Drafts::Impl {
  std::vector<Draft> waiting;
};

static std::error_code write(raw_fd_ostream &os, Writer contents,
                             bool shouldClose) {
  WriteSignalBlocker blocker;
  contents(os);
  os.flush();
  if (shouldClose)
    os.close();
  std::error_code error = os.error();
  os.clear_error();
  return error;
}

/// Creates a file in the folder of `draft.destination`. LLVM's TempFile would
/// take each `%` in the folder's name for a place to put a random digit.
static std::error_code create(Draft &draft, int &descriptor) {
  std::error_code error;
  do {
    SmallString<128> name, path = sys::path::parent_path(draft.destination);
    fs::createUniquePath(".graft-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
    sys::path::append(path, name);
    draft.path = path.str();
    error = fs::openFileForWrite(path, descriptor, fs::CD_CreateNew);
  } while (error == std::errc::file_exists);
  return error;
}

static std::error_code writeOrDraft(StringRef path, Writer contents,
                                    std::vector<Draft> &drafts) {
  if (isStream(path)) {
    std::error_code error;
    raw_fd_ostream os(path, error);
    return error ? error : write(os, contents, /*shouldClose=*/false);
  }
  fs::file_status status;
  std::error_code absence = fs::status(path, status);
  if (absence && absence != std::errc::no_such_file_or_directory)
    return absence;
  if (fs::is_directory(status))
    return make_error_code(std::errc::is_a_directory);

  // A link is written through, and a file keeps its mode.
  SmallString<128> destination;
  if (fs::real_path(path, destination))
    destination = path;
  Draft draft{.path = "", .destination = std::string(destination)};
  int descriptor = -1;
  if (std::error_code error = create(draft, descriptor))
    return error;
  sys::RemoveFileOnSignal(draft.path);
  drafts.push_back(std::move(draft));
  if (!absence)
    std::ignore = fs::setPermissions(descriptor, status.permissions());
  raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  return write(os, contents, /*shouldClose=*/true);
}

static LogicalResult reportWrite(StringRef path, std::error_code error) {
  return reportError(
      "cannot write " +
      (path == "-" ? "standard output" : "'" + path.str() + "'") + ": " +
      error.message());
}

Drafts::Drafts() : impl(std::make_unique<Impl>()) {}

Drafts::~Drafts() {
  for (const Draft &draft : impl->waiting) {
    std::ignore = fs::remove(draft.path);
    sys::DontRemoveFileOnSignal(draft.path);
  }
}

LogicalResult Drafts::add(StringRef path, Writer write) {
  if (std::error_code error = writeOrDraft(path, write, impl->waiting))
    return reportWrite(path, error);
  return success();
}

LogicalResult Drafts::commit() {
  WriteSignalBlocker blocker;
  for (std::vector<Draft> &drafts = impl->waiting; !drafts.empty();
       drafts.pop_back()) {
    const Draft &draft = drafts.back();
    std::error_code error = fs::rename(draft.path, draft.destination);
    // A file that is mounted by itself, as in a container, cannot be replaced.
    if (error && fs::copy_file(draft.path, draft.destination))
      return reportWrite(draft.destination, error);
    if (error)
      std::ignore = fs::remove(draft.path);
    sys::DontRemoveFileOnSignal(draft.path);
  }
  return success();
}

LogicalResult graft::writeFiles(ArrayRef<OutputFile> files) {
  Drafts drafts;
  for (const OutputFile &file : files)
    if (failed(drafts.add(file.path,
                          [&](raw_ostream &os) { os << file.contents; })))
      return failure();
  return drafts.commit();
}
