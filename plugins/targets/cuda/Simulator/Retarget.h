// Turns LLVM IR for NVPTX into IR for this CPU, which calls the simulator.

#ifndef GRAFT_CUDA_SIMULATOR_RETARGET_H
#define GRAFT_CUDA_SIMULATOR_RETARGET_H

#include "Simulator/Machine.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"

namespace graft::sim {

/// Adds sites to a program, and builds the calls of them.
class SiteBuilder {
public:
  SiteBuilder(Program &program, mlir::MLIRContext *context)
      : program(program), context(context) {}

  /// Runs `handler` on `operands`, which must fit a Frame, as must `result`.
  /// The site has the builder's debug location.
  llvm::Value *call(llvm::IRBuilder<> &builder, llvm::Type *result,
                    llvm::ArrayRef<llvm::Value *> operands, Handler handler,
                    llvm::StringRef name = "");

  mlir::Location getLocation(const llvm::DebugLoc &location) const;

private:
  Program &program;
  mlir::MLIRContext *context;
  llvm::DenseMap<llvm::Function *, llvm::Value *> frames;
};

bool isShared(const llvm::GlobalVariable &global);

/// What messages call the memory of `global`.
std::string describe(const llvm::GlobalVariable &global);

/// Checks the bounds and the alignment of each access that `function` makes.
void addAccessChecks(llvm::Function &function, SiteBuilder &sites);

/// The symbol of a kernel's Kernel::entry.
std::string getEntryName(llvm::StringRef kernel);

/// Rewrites `module`, and fills in the sites and shared variables of `program`.
/// Gives each kernel, without its entry. Reports what the simulator lacks.
llvm::FailureOr<llvm::StringMap<Kernel>>
retarget(llvm::Module &module, Program &program, mlir::MLIRContext *context);

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_RETARGET_H
