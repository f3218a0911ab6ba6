// Instructions that add a few products of narrow numbers to each lane of a sum.

#ifndef GRAFT_KERNELS_CPU_DOT_H
#define GRAFT_KERNELS_CPU_DOT_H

#include "Cpu/Function.h"

namespace graft::cpu {

enum class DotKind : uint8_t { Vpdpbusd, Sdot, Pmaddwd, Vdpbf16ps };

/// A bit for each DotKind that the fact `dot_instructions` around `op` lists.
unsigned readDotKinds(mlir::Operation *op, const Machine &machine);

/// A factor as `narrow - zero`, where the instruction takes `narrow`, and
/// `zero` is the same through the depth.
struct NarrowFactor {
  /// Values in or above the body. The second may be null.
  mlir::Value source, zeroPoint;
  bool isSourceSigned = true, isZeroPointAdded = false;
  /// What the instruction takes.
  mlir::Type type;
  bool isSigned = true;

  /// What moves `source` into the range of the instruction.
  int64_t getOffset() const;
  bool hasZero() const { return zeroPoint || getOffset() != 0; }

  /// `narrow` and `zero`, from a value of `source` and of `zeroPoint`.
  mlir::Value emitNarrow(mlir::OpBuilder &builder, mlir::Location loc,
                         mlir::Value value) const;
  mlir::Value emitZero(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Value value) const;
};

/// Sums of integers wrap around, so this holds exactly:
///
///   sum (a - x)(b - y) = sum ab - y sum a - x (sum b - y count)
struct Dot {
  /// The best of `kinds` for a contraction of `op`, if any takes it.
  static std::optional<Dot> find(mlir::linalg::LinalgOp op,
                                 const Contraction &contraction,
                                 unsigned kinds);

  /// The steps of the depth in one lane.
  int64_t getGroup() const { return 32 / left.type.getIntOrFloatBitWidth(); }

  /// Adds to each lane of `sums` the products of its group of `a` and of `b`.
  mlir::Value emit(Emitter &e, mlir::Value sums, mlir::Value a,
                   mlir::Value b) const;

  DotKind kind;
  NarrowFactor left, right;
};

/// A word of 32 bits that holds `parts` from its low end, or a vector of those.
mlir::Value emitWord(mlir::OpBuilder &builder, mlir::Location loc,
                     mlir::ValueRange parts);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_DOT_H
