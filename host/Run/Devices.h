// Choosing among the devices that the plugins provide.

#ifndef GRAFT_HOST_RUN_DEVICES_H
#define GRAFT_HOST_RUN_DEVICES_H

#include "Target/ConfigTarget.h"
#include "graft/Backend/Device.h"

namespace graft {

/// A device whose plugin is loaded, with what its manifest says of it.
struct OpenDevice : Manifest::Device {
  std::unique_ptr<graft::Device> instance;
};

/// The device of this name, or the default if it is empty. Reports an error
/// unless it runs what `config` makes.
llvm::FailureOr<OpenDevice> chooseDevice(llvm::StringRef name,
                                         const Config &config);

/// The device that runs `module` with no schedule, by its `referenceConfig`.
/// Reports an error if there is none.
llvm::FailureOr<OpenDevice> chooseReferenceDevice(mlir::ModuleOp module);

} // namespace graft

#endif // GRAFT_HOST_RUN_DEVICES_H
