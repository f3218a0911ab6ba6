// Elementwise ops with inputs that are transposed against the result.

#ifndef GRAFT_KERNELS_CPU_SQUARES_H
#define GRAFT_KERNELS_CPU_SQUARES_H

#include "Cpu/Access.h"

namespace graft::cpu {

/// Whether `input` is far apart along `loop` and dense along `across`.
bool runsAcross(const Access &input, unsigned loop, unsigned across);

struct SquarePlan {
  /// The lanes go along `loop`.
  unsigned loop, across;
  int64_t width;
  bool isParallel;
};

/// Emits a kernel that has no serial loops. Inputs that run across are read a
/// square at a time, and transposed in registers.
void emitSquares(Emitter &e, const Kernel &kernel, SquarePlan plan);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_SQUARES_H
