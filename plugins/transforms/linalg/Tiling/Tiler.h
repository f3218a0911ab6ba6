// Tiling one op into a loop nest: what the tiling ops have in common.

#ifndef GRAFT_LINALG_TILING_TILER_H
#define GRAFT_LINALG_TILING_TILER_H

#include "graft/Analysis/Legality.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"

namespace graft {

/// What a schedule asks for.
struct TileRequest {
  enum class Kind { For, ForallBySize, ForallByCount };

  Kind kind = Kind::For;
  /// Tile sizes, or numbers of threads. A missing or zero entry makes no loop.
  Target::Sizes numbers;
  /// The numbers to multiply by `vector.vscale`; may be shorter.
  llvm::SmallVector<bool> scalable;
  /// A permutation of the first loops.
  Target::Ints interchange;
  /// May be null.
  mlir::ArrayAttr mapping;
};

/// A request whose numbers suit one op, and whose tiles slicing can follow.
class Tiler {
public:
  static Result<Tiler> get(mlir::TilingInterface op, TileRequest request,
                           const Target &target);

  /// The number for `loop`; dynamic if it is not a constant.
  int64_t getNumber(unsigned loop) const;

  /// Whether a loop of the nest stands for the op's `loop`.
  bool isTiled(unsigned loop) const;

  /// Whether there is nothing to tile, so that the op stays as it is: no loop
  /// is asked for, or the tiles would be known to have no iterations.
  bool isIdle() const { return idle; }

  /// Whether the tiles take each element of the init at `index` exactly once.
  bool partitionsInit(unsigned index) const;

  mlir::scf::SCFTilingOptions getOptions() const;

  /// Replaces the op with the nest, or refuses if that breaks a dependence.
  Result<mlir::scf::SCFTilingResult> run(mlir::RewriterBase &rewriter) const;

private:
  Tiler(mlir::TilingInterface op, TileRequest request, const Target &target);

  Outcome checkNumbers() const;
  Outcome checkMapping() const;
  Outcome checkDependences() const;
  LoopTiling getCut(unsigned loop) const;
  /// Whether a thread gets no iteration of `loop`; unknown if that is decided
  /// at run time.
  std::optional<bool> hasEmptyTile(unsigned loop) const;

  mutable mlir::TilingInterface op;
  TileRequest request;
  const Target *target;
  Target::Ints extents;
  llvm::SmallVector<LoopTiling> cuts;
  bool idle = false;
};

/// Turns a named `tile` whose body reads `linalg.index` into a generic, since
/// the offsets added there would not be printed. Returns the op that remains.
mlir::Operation *exposeIndexOffsets(mlir::RewriterBase &rewriter,
                                    mlir::Operation *tile);

/// Refuses a piece of a `linalg.unpack` that MLIR, judging by its size, would
/// wrongly take to start at an inner tile. Any other op passes.
Outcome requireKnownAlignment(mlir::Operation *op,
                              llvm::ArrayRef<mlir::OpFoldResult> offsets,
                              llvm::ArrayRef<mlir::OpFoldResult> sizes,
                              const Target &target);

} // namespace graft

#endif // GRAFT_LINALG_TILING_TILER_H
