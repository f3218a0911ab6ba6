// The instructions that compiled code may use, and that a CPU may lack.

#ifndef GRAFT_CPU_FEATURES_H
#define GRAFT_CPU_FEATURES_H

#include "Runtime/CpuId.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace graft {

struct CpuFeature {
  /// As in LLVM.
  llvm::StringRef name;
  CpuIdTest test;
};

/// The features of `machine` beyond those of the first x86-64 or AArch64, if
/// LLVM uses them unasked. Those for systems and cryptography are left out, so
/// that a CPU which lacks only such is not refused. None for another
/// architecture.
llvm::SmallVector<CpuFeature>
getNeededFeatures(const llvm::TargetMachine &machine);

} // namespace graft

#endif // GRAFT_CPU_FEATURES_H
