// What `graft-run --profile` measures. A generator marks the calls of its
// kernels, and a device times what lies between the marks.

#ifndef GRAFT_PROFILE_H
#define GRAFT_PROFILE_H

#include "mlir/IR/Location.h"

#include <string>

namespace mlir {
class Block;
class Operation;
} // namespace mlir

namespace graft {

/// A unit attribute of a module that is compiled for a profile.
inline constexpr char profileAttrName[] = "graft.profile";

/// The marks are calls of two functions that the device defines:
///
///   %start = call @graft.profile.start() : () -> i64
///   ...
///   call @graft.profile.stop(%site, %start, %operations, %bytes)
///       {graft.kernel = "name"} : (i64, i64, f64, f64) -> ()
///
/// The site is 0, for the device to replace.
inline constexpr char profileStartName[] = "graft.profile.start";
inline constexpr char profileStopName[] = "graft.profile.stop";
inline constexpr char kernelNameAttrName[] = "graft.kernel";

/// Puts the marks around `call`, if its module is compiled for a profile.
/// `members` are the Linalg ops on buffers that it is about to replace, and
/// their operands must be defined before it.
void markKernel(mlir::Operation *call, llvm::StringRef name,
                llvm::ArrayRef<mlir::Operation *> members);

/// The arithmetic operations in the body of a Linalg op. Casts and work on
/// indices do not count.
int64_t countArithmetic(mlir::Block &body);

/// The sums, over one run, for one place that calls a kernel. A plain struct,
/// whose layout is final.
struct KernelTime {
  std::string name;
  mlir::Location location;
  uint64_t calls = 0;
  double seconds = 0;
  /// The arithmetic of its Linalg ops, and the size of the buffers that it
  /// reads or writes; 0 if they are not known.
  double operations = 0, bytes = 0;
};

} // namespace graft

#endif // GRAFT_PROFILE_H
