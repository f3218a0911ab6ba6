// A module of PTX, compiled for this CPU.

#ifndef GRAFT_CUDA_SIMULATOR_PROGRAM_H
#define GRAFT_CUDA_SIMULATOR_PROGRAM_H

#include "Simulator/Translator.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace graft::sim {

class Program {
public:
  /// Refuses the first instruction that the simulator lacks. The module's
  /// variables go to `memory`, which must outlive the program.
  static llvm::Expected<std::unique_ptr<Program>> load(std::string ptx,
                                                       GlobalMemory &memory);
  ~Program();

  /// Null if there is none.
  const Kernel *findKernel(llvm::StringRef name) const;

  /// Fails if a GPU would refuse to launch the grid.
  llvm::Error check(const Grid &grid) const;
  /// Runs a grid that has passed the check. `arguments` has the bytes of each
  /// parameter.
  llvm::Error launch(const Grid &grid, llvm::ArrayRef<std::string> arguments);

private:
  /// A kernel is first compiled for the least time to start, and again when it
  /// has run, or is about to run, for long enough to repay that.
  struct Compiled {
    Kernel kernel;
    double seconds = 0;
    bool isOptimized = false;
  };

  Program();
  llvm::Error compile(llvm::ArrayRef<Kernel *> some, bool optimizes);

  std::string text;
  Environment environment;
  llvm::StringMap<Compiled> kernels;
  std::vector<std::unique_ptr<llvm::orc::LLJIT>> jits;
};

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_PROGRAM_H
