#include "Run/Device.h"

graft::Loaded graft::loadOnCpu(const Call &call) {
  return reportError("the device 'cpu' is not implemented");
}
