// What the CPU strategies share: the machine, and a function for each kernel.

#ifndef GRAFT_KERNELS_CPU_FUNCTION_H
#define GRAFT_KERNELS_CPU_FUNCTION_H

#include "Cpu/Emitter.h"

namespace graft::cpu {

constexpr int64_t lineBytes = 64;

/// From the attribute `graft.cpu` of an op around the target, or else from the
/// hardware facts.
struct Machine {
  /// Also reads the number `threads` of the transform op.
  static Result<Machine> read(const Target &target);

  /// The threads that `work` is worth, in units of about one vector
  /// instruction; 0 stands for OpenMP's choice. Dynamic work is worth all.
  int64_t getThreadsFor(std::optional<int64_t> work) const;

  int64_t vectorBytes = 16, vectorRegisters = 16;
  int64_t l1Bytes = 32 << 10, l2Bytes = 256 << 10;
  int64_t threads = 1;
};

/// The fact `name` of the machine that `op` is for, by the rule of Machine.
mlir::Attribute findCpuFact(mlir::Operation *op, llvm::StringRef name);

/// Calls the function `name`, and declares it if the module lacks it.
mlir::Value callExternal(Emitter &e, llvm::StringRef name, mlir::Type result,
                         mlir::ValueRange operands);

/// `threads`, or for 0 the number that OpenMP would choose.
Index emitThreadCount(Emitter &e, int64_t threads);

/// Refuses an op that no call can take the place of.
Outcome requireInFunction(mlir::linalg::LinalgOp root, const Target &target);

/// The kernel of `root`, without neighbours that cannot be vectorized. Refuses
/// a root that cannot.
Result<Kernel> findVectorKernel(mlir::linalg::LinalgOp root,
                                const Target &target);

/// Replaces `members`, which are Linalg ops of one block in their order, with a
/// call of a private function in the place of the last, and returns the call.
/// Constants, and temporaries that only they use, move to the function.
///
/// `generate` is given their copies in the function, and an emitter in front of
/// the last. The copies are erased afterwards, with the temporaries that are
/// then unused. It is called only if the module does not yet have a function
/// for the same ops, `strategy`, machine and `options`.
mlir::Operation *replaceWithCall(
    mlir::RewriterBase &rewriter, llvm::ArrayRef<mlir::Operation *> members,
    llvm::StringRef strategy, const Machine &machine,
    llvm::ArrayRef<int64_t> options,
    llvm::function_ref<void(Emitter &, llvm::ArrayRef<mlir::Operation *>)>
        generate);

/// The same for the ops of `kernel`. `generate` is given its copy.
mlir::Operation *
replaceWithCall(mlir::RewriterBase &rewriter, const Kernel &kernel,
                llvm::StringRef strategy, const Machine &machine,
                llvm::ArrayRef<int64_t> options,
                llvm::function_ref<void(Emitter &, const Kernel &)> generate);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_FUNCTION_H
