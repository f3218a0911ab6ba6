#include "CudaToolkit.h"

#include "graft/Backend/Cache.h"
#include "graft/Backend/Programs.h"
#include "graft/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace graft;

/// The folders that may hold a toolkit, best first.
static std::vector<std::string> getRoots() {
  if (std::optional<std::string> only = sys::Process::GetEnv("GRAFT_CUDA_ROOT"))
    return {*only};
  std::vector<std::string> roots =
      readFolders({"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"});
  SmallString<128> ptxas;
  if (ErrorOr<std::string> found = sys::findProgramByName("ptxas");
      found && !sys::fs::real_path(*found, ptxas))
    roots.emplace_back(sys::path::parent_path(sys::path::parent_path(ptxas)));
  roots.insert(roots.end(), {"/usr/local/cuda", "/usr/lib/cuda",
                             getInstallPath("lib/graft/cuda")});
  return roots;
}

static FailureOr<std::string> find(StringRef relative, const Twine &need,
                                   const Twine &remedy) {
  if (std::optional<std::string> path = findUnder(getRoots(), relative))
    return *path;
  return reportError(need + ", but there is no " + relative + " under " +
                     join(getRoots(), ", ") +
                     "; install the CUDA toolkit or conda-forge's " + remedy);
}

bool graft::hasPtxas() {
  return findUnder(getRoots(), "bin/ptxas").has_value();
}

FailureOr<std::string> graft::findPtxas() {
  return find("bin/ptxas", "a cubin needs ptxas",
              "cuda-nvcc-tools and set GRAFT_CUDA_ROOT to its folder, or use "
              "--emit=ptx");
}

constexpr StringLiteral libdevicePath = "nvvm/libdevice/libdevice.10.bc";

std::optional<std::string> graft::searchLibdevice() {
  return findUnder(getRoots(), libdevicePath);
}

FailureOr<std::string> graft::findLibdevice(StringRef user) {
  return find(libdevicePath, "the call of '" + user + "' needs libdevice",
              "cuda-nvvm-tools and set GRAFT_CUDA_ROOT to its folder");
}

FailureOr<std::string> graft::findFatbinary() {
  return find("bin/fatbinary", "a fatbin needs fatbinary",
              "cuda-nvcc-tools and set GRAFT_CUDA_ROOT to its folder");
}

/// Why `ptxas` may have refused `chip`, by the chips that its help lists.
static std::string explainRefusal(const std::string &ptxas, StringRef chip) {
  std::string help = runOnFiles(
                         {},
                         [&](auto, auto &) {
                           return std::vector<std::string>{ptxas, "--help"};
                         },
                         [] { return "gives no help"; }, /*isPrinted=*/true)
                         .value_or("");
  SmallVector<StringRef> chips;
  for (StringRef word : split(help, '\''))
    if (word.starts_with("sm_") && all_of(word.drop_front(3), isAlnum))
      chips.push_back(word);
  sort(chips,
       [](StringRef a, StringRef b) { return a.compare_numeric(b) < 0; });
  chips.erase(unique(chips), chips.end());
  if (chips.empty() || is_contained(chips, chip))
    return "; --emit=ptx shows what it was given";
  return ", since it knows only " + join(chips, ", ") +
         "; choose one of those, set GRAFT_CUDA_ROOT to another toolkit, or "
         "use --emit=ptx";
}

static FailureOr<std::string> runPtxas(const std::string &ptxas, StringRef ptx,
                                       StringRef chip) {
  return runOnFiles(
      {{"kernels.ptx", ptx.str()}},
      [&](ArrayRef<std::string> inputs, const std::string &output) {
        return std::vector<std::string>{
            ptxas,     "-arch", chip.str(), "--warn-on-spills",
            inputs[0], "-o",    output};
      },
      [&] {
        return "made no cubin for " + chip.str() + explainRefusal(ptxas, chip);
      });
}

FailureOr<std::string> graft::assemblePtx(StringRef ptx, StringRef chip) {
  FailureOr<std::string> ptxas = findPtxas();
  if (failed(ptxas))
    return failure();
  FailureOr<std::vector<std::string>> cubins = compileCached(
      {ptx.str()},
      {identifyLibrary(libdevicePath.data()), identifyFile(*ptxas), chip.str()},
      [&](size_t) { return runPtxas(*ptxas, ptx, chip); });
  if (failed(cubins))
    return failure();
  return std::move(cubins->front());
}

FailureOr<std::string> graft::packFatbin(ArrayRef<CudaImage> images) {
  FailureOr<std::string> fatbinary = findFatbinary();
  if (failed(fatbinary))
    return failure();
  std::vector<OutputFile> files;
  for (const CudaImage &image : images)
    files.push_back(
        {image.chip.str() + (image.isPtx ? ".ptx" : ".cubin"), image.code});
  return runOnFiles(
      std::move(files),
      [&](ArrayRef<std::string> inputs, const std::string &output) {
        std::vector<std::string> words = {*fatbinary, "--64",
                                          "--create=" + output};
        // The quotes keep a comma in the path from ending it.
        for (auto [image, path] : zip_equal(images, inputs))
          words.push_back(
              ("--image3=kind=" + Twine(image.isPtx ? "ptx" : "elf") +
               ",sm=" + image.chip.drop_front(3) + ",file=\"" + path + "\"")
                  .str());
        return words;
      },
      [] { return "made no fatbin"; });
}
