#include "Run/Device.h"

graft::Loaded graft::loadOnSimulator(const Call &call) {
  return reportError("the device 'sim' is not implemented");
}
