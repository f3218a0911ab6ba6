// The arithmetic of tensor cores, and how a warp's registers hold matrices.
//
// The fragment layouts of the PTX manual follow one rule. A lane is in group
// `lane / 4`, at place `lane % 4`. A register is a piece of a tile of 8 lines:
// the group picks the line, and the place picks a quarter of it. The lines are
// rows of A and C, and columns of B. Tiles go down a matrix before across it.

#ifndef GRAFT_CUDA_SIMULATOR_TENSORCORE_H
#define GRAFT_CUDA_SIMULATOR_TENSORCORE_H

#include "Simulator/Machine.h"

namespace graft::sim {

/// D = A B + C for one warp. Each element is its bits, and the rows of a column
/// lie together.
struct Matrices {
  static constexpr unsigned maxRows = 16, maxColumns = 256, maxDepth = 64;

  uint64_t a[maxDepth][maxRows];
  uint64_t b[maxColumns * 32];
  uint64_t sums[maxColumns][maxRows];
};

struct Product {
  /// Whether tensor cores have these types.
  bool isValid() const;

  /// How many registers of each lane hold `count` elements of the warp.
  static unsigned countRegisters(unsigned count, ptx::Type type) {
    return count / warpSize / std::max(1U, 32 / type.bits);
  }

  /// These move the registers that start at position `first` of the frames.
  void gatherA(Lanes lanes, unsigned first, Matrices &matrices) const;
  void gatherB(Lanes lanes, unsigned first, Matrices &matrices) const;
  void gatherSums(Lanes lanes, unsigned first, Matrices &matrices) const;
  void scatterSums(const Matrices &matrices, Lanes lanes) const;

  /// B's element is at `column * k + depth`.
  void multiply(Matrices &matrices) const;

  unsigned m = 0, n = 0, k = 0;
  ptx::Type a, b, sum;
  bool saturates = false;
  /// The 90 of sm_90, on which the rounding of sums depends.
  int capability = 0;
};

/// Scratch space, which is too large for a fiber's stack.
Matrices &getMatrices();

/// Reads a shape such as "16n8k16".
bool parseShape(llvm::StringRef text, Product &product);

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_TENSORCORE_H
