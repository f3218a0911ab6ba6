#include "Images.h"

#include "CudaToolkit.h"
#include "Nvptx.h"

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

/// A cubin for each of `chips`, and then the last one's PTX.
static FailureOr<std::vector<CudaImage>>
compileImages(ModuleOp module, const HostProgram &host,
              ArrayRef<StringRef> chips) {
  std::vector<CudaImage> images;
  for (StringRef chip : chips) {
    FailureOr<std::string> ptx =
        compileNvptx(module, host, chip, NvptxForm::Ptx);
    if (failed(ptx))
      return failure();
    FailureOr<std::string> cubin = assemblePtx(*ptx, chip);
    if (failed(cubin))
      return failure();
    images.push_back({chip, std::move(*cubin), /*isPtx=*/false});
    if (chip == chips.back())
      images.push_back({chip, std::move(*ptx), /*isPtx=*/true});
  }
  return images;
}

FailureOr<std::string> graft::compileFatbin(ModuleOp module,
                                            const HostProgram &host,
                                            StringRef chips) {
  FailureOr<std::vector<CudaImage>> images =
      compileImages(module, host, sortChips(chips));
  if (failed(images))
    return failure();
  return packFatbin(*images);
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
  FailureOr<std::vector<CudaImage>> images =
      compileImages(module, host, sorted);
  if (failed(images))
    return failure();
  ArrayRef<CudaImage> cubins = ArrayRef(*images).drop_back();
  if (cubins.size() == 1)
    return DriverImages{cubins.front().code, images->back().code};
  FailureOr<std::string> fatbin = packFatbin(cubins);
  if (failed(fatbin))
    return failure();
  return DriverImages{std::move(*fatbin), images->back().code};
}
