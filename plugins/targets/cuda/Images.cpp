#include "Images.h"

#include "CudaToolkit.h"
#include "Nvptx.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

/// Oldest first, whatever the order of the list.
static std::vector<StringRef> sortChips(StringRef list) {
  SmallVector<StringRef> wanted = splitChips(list);
  std::vector<StringRef> chips = getNvptxChips();
  std::erase_if(
      chips, [&](StringRef chip) { return !llvm::is_contained(wanted, chip); });
  return chips;
}

namespace {
struct ChipImages {
  CudaImage cubin, ptx;
};
} // namespace

static FailureOr<std::vector<ChipImages>>
compileImages(ModuleOp module, const HostProgram &host,
              ArrayRef<StringRef> chips) {
  std::vector<ChipImages> images;
  for (StringRef chip : chips) {
    FailureOr<std::string> ptx =
        compileNvptx(module, host, chip, NvptxForm::Ptx);
    if (failed(ptx))
      return failure();
    FailureOr<std::string> cubin = assemblePtx(*ptx, chip);
    if (failed(cubin))
      return failure();
    images.push_back({{chip, std::move(*cubin), /*isPtx=*/false},
                      {chip, std::move(*ptx), /*isPtx=*/true}});
  }
  return images;
}

static std::vector<CudaImage> getCubins(ArrayRef<ChipImages> images) {
  std::vector<CudaImage> cubins;
  for (const ChipImages &each : images)
    cubins.push_back(each.cubin);
  return cubins;
}

/// The PTX that suits the most chips. The driver compiles PTX for its own chip
/// and all later ones, unless the chip's name has a suffix, as sm_90a has.
static const CudaImage &getPortablePtx(ArrayRef<ChipImages> images) {
  for (const ChipImages &each : images)
    if (llvm::isDigit(each.ptx.chip.back()))
      return each.ptx;
  return images.front().ptx;
}

FailureOr<std::string> graft::compileFatbin(ModuleOp module,
                                            const HostProgram &host,
                                            StringRef chips) {
  FailureOr<std::vector<ChipImages>> images =
      compileImages(module, host, sortChips(chips));
  if (failed(images))
    return failure();
  std::vector<CudaImage> packed = getCubins(*images);
  packed.push_back(getPortablePtx(*images));
  if (packed.back().chip != images->back().ptx.chip)
    packed.push_back(images->back().ptx);
  return packFatbin(packed);
}

FailureOr<DriverImages> graft::compileForDriver(ModuleOp module,
                                                const HostProgram &host,
                                                StringRef chips) {
  std::vector<StringRef> sorted = sortChips(chips);
  if (!hasPtxas()) {
    FailureOr<std::string> ptx =
        compileNvptx(module, host, sorted.front(), NvptxForm::Ptx);
    if (failed(ptx))
      return failure();
    return DriverImages{"", std::move(*ptx)};
  }
  FailureOr<std::vector<ChipImages>> images =
      compileImages(module, host, sorted);
  if (failed(images))
    return failure();
  FailureOr<std::string> binary = images->front().cubin.code;
  if (images->size() > 1)
    binary = packFatbin(getCubins(*images));
  if (failed(binary))
    return failure();
  return DriverImages{std::move(*binary), getPortablePtx(*images).code};
}
