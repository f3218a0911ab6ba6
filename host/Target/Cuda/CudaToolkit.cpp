#include "Target/Cuda/CudaToolkit.h"

#include "Support/Depfile.h"
#include "Support/Files.h"
#include "Support/Report.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace graft;

constexpr StringLiteral ptxasPath = "bin/ptxas";

/// The folders that may hold a toolkit, best first.
static std::vector<std::string> getRoots() {
  if (std::optional<std::string> only = sys::Process::GetEnv("GRAFT_CUDA_ROOT"))
    return {*only};
  std::vector<std::string> roots;
  for (StringRef variable : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"})
    if (auto root = sys::Process::GetEnv(variable); root && !root->empty())
      roots.push_back(*root);
  SmallString<128> ptxas;
  if (ErrorOr<std::string> found = sys::findProgramByName("ptxas");
      found && !sys::fs::real_path(*found, ptxas))
    roots.emplace_back(sys::path::parent_path(sys::path::parent_path(ptxas)));
  roots.insert(roots.end(), {"/usr/local/cuda", "/usr/lib/cuda",
                             getInstallPath("lib/graft/cuda")});
  return roots;
}

static std::optional<std::string> search(StringRef relative) {
  for (const std::string &root : getRoots())
    if (std::string path = (root + "/" + relative).str();
        sys::fs::is_regular_file(path)) {
      recordInput(path);
      return path;
    }
  return std::nullopt;
}

static FailureOr<std::string> find(StringRef relative, const Twine &need,
                                   const Twine &remedy) {
  if (std::optional<std::string> path = search(relative))
    return *path;
  return reportError(need + ", but there is no " + relative + " under " +
                     join(getRoots(), ", ") +
                     "; install the CUDA toolkit or conda-forge's " + remedy);
}

FailureOr<std::string> graft::findPtxas() {
  return find(ptxasPath, "a cubin needs ptxas",
              "cuda-nvcc-tools and set GRAFT_CUDA_ROOT to its folder, or use "
              "--emit=ptx");
}

FailureOr<std::string> graft::findLibdevice(StringRef user) {
  return find("nvvm/libdevice/libdevice.10.bc",
              "the call of '" + user + "' needs libdevice",
              "cuda-nvvm-tools and set GRAFT_CUDA_ROOT to its folder");
}

FailureOr<std::string> graft::assemblePtx(StringRef ptxas, StringRef ptx,
                                          StringRef chip) {
  SmallString<128> folder;
  if (std::error_code error = sys::fs::createUniqueDirectory("graft", folder))
    return reportError("cannot make a temporary folder: " + error.message());
  scope_exit remove([&] { std::ignore = sys::fs::remove_directories(folder); });
  std::string input = (folder + "/kernels.ptx").str();
  std::string output = (folder + "/kernels.cubin").str();
  if (failed(writeFiles({{input, ptx.str()}})))
    return failure();

  std::string problem;
  int status = sys::ExecuteAndWait(
      ptxas, {ptxas, "-arch", chip, "--warn-on-spills", input, "-o", output},
      std::nullopt, {}, 0, 0, &problem);
  if (status < 0)
    return reportError("cannot run '" + ptxas + "': " + problem);
  auto cubin = MemoryBuffer::getFile(output);
  if (status != 0 || !cubin)
    return reportError("'" + ptxas + "' made no cubin for " + chip +
                       "; choose a chip that it supports, or use --emit=ptx");
  return (*cubin)->getBuffer().str();
}

FailureOr<std::string> graft::assembleIfPossible(StringRef ptx,
                                                 StringRef chip) {
  if (std::optional<std::string> ptxas = search(ptxasPath))
    return assemblePtx(*ptxas, ptx, chip);
  return std::string();
}
