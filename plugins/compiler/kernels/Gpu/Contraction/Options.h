// What a schedule asks of a contraction's kernel.

#ifndef GRAFT_KERNELS_GPU_CONTRACTION_OPTIONS_H
#define GRAFT_KERNELS_GPU_CONTRACTION_OPTIONS_H

#include "Gpu/Hardware.h"

#include <array>

namespace graft::gemm {

/// A size that is left to the generator.
constexpr int64_t automatic = 0;
constexpr int64_t largestTile = 128, maxThreads = 1024;

/// The instructions that multiply: each thread's own, or a warp's together.
enum class Instruction : uint8_t { Fma, Mma };

/// Rows and columns of a block's tile, and of a thread's or a warp's part of
/// it.
struct RequestedTiles {
  /// From the op's numbers `tile_m`, `mma_tile_m` and so on.
  static Result<RequestedTiles> readNumbers(const Target &target,
                                            Instruction instruction);
  /// From its lists `block_tile`, and `thread_tile` or `warp_tile`.
  static Result<RequestedTiles> readLists(const Target &target,
                                          Instruction instruction);

  std::array<int64_t, 2> block{}, part{};
  int64_t slabDepth = automatic;
};

struct Options {
  /// Reads the numbers that all the ops have. The rest keep their defaults.
  static Result<Options> read(const Target &target, GpuHardware hardware);

  GpuHardware hardware;
  Instruction instruction = Instruction::Fma;
  RequestedTiles requested;
  /// The slabs in shared memory, if copies to it are asynchronous.
  int64_t asyncStages = 2;
  /// Automatic sizes give at least so many tiles, of at most so many threads.
  int64_t minTiles = 100, tileThreads = 0;
  int64_t sharedBytes = 0, vectorBytes = 0, maxBlocks = 0;
};

} // namespace graft::gemm

#endif // GRAFT_KERNELS_GPU_CONTRACTION_OPTIONS_H
