// The linker, and the system's libraries.

#include "graft/Backend/Backend.h"
#include "graft/Backend/Machine.h"
#include "graft/Backend/Object.h"
#include "graft/Backend/Programs.h"
#include "graft/Backend/Weights.h"
#include "graft/Report.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>
#include <link.h>

using namespace llvm;
using namespace graft;

std::optional<std::string> graft::searchLld() {
  if (ErrorOr<std::string> path =
          sys::findProgramByName("ld.lld", {GRAFT_LLVM_TOOLS}))
    return *path;
  for (StringRef name : {"ld.lld-" GRAFT_LLVM_MAJOR, "ld.lld"})
    if (ErrorOr<std::string> path = sys::findProgramByName(name))
      return *path;
  return std::nullopt;
}

FailureOr<std::string> graft::findLinker() {
  if (std::optional<std::string> only = sys::Process::GetEnv("GRAFT_LINKER")) {
    ErrorOr<std::string> path = sys::findProgramByName(*only);
    if (path && sys::fs::can_execute(*path))
      return *path;
    return reportError("GRAFT_LINKER is '" + *only +
                       "', which is not a program");
  }
  if (std::optional<std::string> lld = searchLld())
    return *lld;
  if (ErrorOr<std::string> path = sys::findProgramByName("ld"))
    return *path;
  return reportError("a shared library needs a linker, but there is no ld.lld "
                     "in " GRAFT_LLVM_TOOLS " or on PATH; install lld, set "
                     "GRAFT_LINKER, or use --emit=object");
}

/// Where the dynamic loader finds `name`; empty if nowhere.
static StringRef askLoader(StringRef name) {
  void *library = dlopen(name.str().c_str(), RTLD_LAZY | RTLD_LOCAL);
  link_map *map = nullptr;
  if (!library ||
      dlinfo(library, RTLD_DI_LINKMAP, static_cast<void *>(&map)) != 0)
    return "";
  return map->l_name;
}

FailureOr<std::string> graft::findSystemLibrary(StringRef name) {
  // The loader looks in LLVM's folder first, whose libgomp.so.1 is libomp.
  std::string besideLibc =
      (sys::path::parent_path(askLoader("libc.so.6")) + "/" + name).str();
  if (sys::fs::is_regular_file(besideLibc))
    return besideLibc;
  if (StringRef path = askLoader(name); !path.empty())
    return path.str();
  return reportError("the code needs " + name + ", which is not installed");
}

/// The end of the message for a file that another machine's system lacks.
static std::string suggestPackage(StringRef name, const Triple &triple) {
  if (!triple.isGNUEnvironment() && triple.hasEnvironment())
    return "Graft links only to glibc, so use --emit=object";
  StringRef architecture = triple.isAArch64() ? "arm64"
                           : triple.isX86()   ? "amd64"
                                              : triple.getArchName();
  return (Twine("install Debian's ") +
          (name.starts_with("libgomp") ? "libgomp1" : "libc6-dev") +
          (isNative(triple) ? "" : "-" + architecture.str() + "-cross") +
          ", or set GRAFT_SYSROOT to the root of such a system")
      .str();
}

FailureOr<std::string> graft::findSystemLibrary(StringRef name,
                                                const Triple &triple) {
  bool isGlibc = triple.isGNUEnvironment() || !triple.hasEnvironment();
  if (isNative(triple) && isGlibc && name.contains(".so"))
    return findSystemLibrary(name);
  std::string tuple =
      (Triple::getArchTypeName(triple.getArch()) + "-linux-gnu").str();
  std::vector<std::string> roots = readFolders({"GRAFT_SYSROOT"}), folders;
  if (roots.empty() || isNative(triple)) {
    roots = {"/usr/" + tuple};
    folders = {"/usr/lib/" + tuple};
  }
  if (isNative(triple))
    folders.emplace_back(sys::path::parent_path(askLoader("libc.so.6")));
  for (StringRef prefix : {"/lib", "/usr/lib"})
    for (const std::string &suffix : {"/" + tuple, std::string("64"), {}})
      folders.push_back((roots.front() + prefix + suffix).str());
  if (std::optional<std::string> path =
          isGlibc ? findUnder(folders, name) : std::nullopt)
    return *path;
  return reportError("code for " + triple.str() + " needs " + name +
                     (isGlibc ? ", which is not in " + roots.front() : "") +
                     "; " + suggestPackage(name, triple));
}

FailureOr<std::string> graft::linkShared(StringRef object,
                                         ArrayRef<StringRef> libraries) {
  return linkShared(object, Triple(sys::getProcessTriple()), libraries, {});
}

static FailureOr<MappedFile> runLinker(Writer object, const Triple &triple,
                                       ArrayRef<StringRef> libraries,
                                       ArrayRef<std::string> arguments) {
  FailureOr<std::string> linker = findLinker();
  if (failed(linker))
    return failure();
  std::vector<std::string> words = {
      *linker,         "-shared", "--build-id=none", "--eh-frame-hdr",
      "-znoexecstack", "-zrelro", "-Bsymbolic",      "--as-needed"};
  // Unloading libgomp would take the code from under its idle threads.
  if (is_contained(libraries, "libgomp.so.1"))
    words.emplace_back("-znodelete");
  append_range(words, arguments);
  SmallVector<StringRef> names(libraries);
  names.append({"libm.so.6", "libc.so.6"});
  for (StringRef name : names) {
    FailureOr<std::string> path = findSystemLibrary(name, triple);
    if (failed(path))
      return failure();
    words.push_back(std::move(*path));
  }

  return runOnLargeFile(
      "code.o", object,
      [&](ArrayRef<std::string> inputs, const std::string &output) {
        words.insert(words.begin() + 1, {"-o", output, inputs[0]});
        return words;
      },
      [] {
        return "made no shared library; set GRAFT_LINKER to another linker, or "
               "use --emit=object";
      });
}

FailureOr<std::string> graft::linkShared(StringRef object, const Triple &triple,
                                         ArrayRef<StringRef> libraries,
                                         ArrayRef<std::string> arguments) {
  FailureOr<MappedFile> library = runLinker(
      [&](raw_ostream &os) { os << object; }, triple, libraries, arguments);
  if (failed(library))
    return failure();
  return (*library)->getBuffer().str();
}

LogicalResult graft::writeShared(Writer object, const Triple &triple,
                                 ArrayRef<StringRef> libraries,
                                 ArrayRef<std::string> arguments,
                                 Artifacts &artifacts) {
  FailureOr<MappedFile> library =
      runLinker(object, triple, libraries, arguments);
  if (failed(library))
    return failure();
  return artifacts.writeCode(
      [&](raw_ostream &os) { writeInPieces((*library)->getBuffer(), os); });
}
