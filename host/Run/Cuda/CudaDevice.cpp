#include "Run/Device.h"

graft::Loaded graft::loadOnCuda(const Call &call) {
  return reportError("the device 'cuda' is not implemented");
}
