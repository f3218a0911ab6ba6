#include "Driver/Tools.h"
#include "Support/FailedWrites.h"

#include "llvm/Support/InitLLVM.h"

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  graft::reportFailedWrites();
  return failed(graft::runRun(argc, argv));
}
