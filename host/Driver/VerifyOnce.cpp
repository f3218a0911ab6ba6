#include "Driver/VerifyOnce.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;

namespace {

class AssumeVerified : public PassInstrumentation {
public:
  explicit AssumeVerified(llvm::cl::opt<bool> &flag) : flag(flag) {}
  ~AssumeVerified() override { flag = false; }

  void runBeforePass(Pass *, Operation *op) override { set(op, false); }
  void runAfterPass(Pass *, Operation *op) override { set(op, true); }

private:
  void set(Operation *op, bool value) {
    if (!op->getParentOp())
      flag = value;
  }

  llvm::cl::opt<bool> &flag;
};

} // namespace

void graft::verifyOnlyOnce(PassManager &manager) {
  llvm::cl::Option *flag =
      llvm::cl::getRegisteredOptions().lookup("mlir-print-assume-verified");
  if (flag->getNumOccurrences() == 0)
    manager.addInstrumentation(std::make_unique<AssumeVerified>(
        *static_cast<llvm::cl::opt<bool> *>(flag)));
}
