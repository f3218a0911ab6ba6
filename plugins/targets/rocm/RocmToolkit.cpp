#include "RocmToolkit.h"

#include "graft/Backend/Object.h"
#include "graft/Backend/Programs.h"
#include "graft/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace graft;

/// The folders that may hold ROCm or its device libraries, best first.
static std::vector<std::string> getRoots() {
  std::vector<std::string> roots = readFolders({"GRAFT_ROCM_ROOT"});
  if (!roots.empty())
    return roots;
  roots = readFolders({"ROCM_PATH", "ROCM_ROOT", "ROCM_HOME"});
  roots.emplace_back("/opt/rocm");
  // Debian's packages: beside the clang that built them, and before that not.
  for (int version = LLVM_VERSION_MAJOR; version >= 17; --version)
    roots.push_back(formatv("/usr/lib/llvm-{0}/lib/clang/{0}", version));
  roots.push_back(formatv("/usr/lib/{0}-linux-gnu",
                          Triple(LLVM_HOST_TRIPLE).getArchName()));
  return roots;
}

FailureOr<std::string> graft::findRocmLinker() {
  std::optional<std::string> path = searchLld();
  if (!path)
    path = findUnder(getRoots(), "llvm/bin/ld.lld");
  if (path)
    return *path;
  return reportError("an hsaco needs ld.lld, but there is none in LLVM, on "
                     "PATH or in ROCm; install lld-" +
                     Twine(LLVM_VERSION_MAJOR) + ", or use --emit=llvm");
}

FailureOr<std::string> graft::findDeviceLibrary(StringRef name,
                                                StringRef user) {
  std::string relative = ("amdgcn/bitcode/" + name + ".bc").str();
  if (std::optional<std::string> path = findUnder(getRoots(), relative))
    return *path;
  return reportError(
      "the call of '" + user +
      "' needs ROCm's device libraries, but there is no " + relative +
      " under " + join(getRoots(), ", ") +
      "; install rocm-device-libs, or set GRAFT_ROCM_ROOT to ROCm's folder");
}

FailureOr<std::string> graft::linkHsaco(StringRef object) {
  FailureOr<std::string> linker = findRocmLinker();
  if (failed(linker))
    return failure();
  return runOnFiles(
      {{"kernels.o", object.str()}},
      [&](ArrayRef<std::string> inputs, const std::string &output) {
        return std::vector<std::string>{
            *linker, "-shared", "--no-undefined", "--build-id=none", inputs[0],
            "-o",    output};
      },
      [] { return "made no hsaco"; });
}
