#include "Run/Device.h"

llvm::ArrayRef<graft::Device> graft::getDevices() {
  static constexpr Device devices[] = {
      {"cpu", "cpu", loadOnCpu},
      {"cuda", "cuda", loadOnCuda},
      {"sim", "cuda", loadOnSimulator},
  };
  return devices;
}
