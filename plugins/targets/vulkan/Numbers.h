// MLIR's numbers and their arithmetic, in the few types that SPIR-V computes
// with on every device.

#ifndef GRAFT_VULKAN_NUMBERS_H
#define GRAFT_VULKAN_NUMBERS_H

#include "Spirv.h"

#include "mlir/IR/Operation.h"

namespace graft::vulkan {

/// In a register, a narrow integer has zeros above its bits, and a narrow float
/// is the f32 of the same value.
class Numbers {
public:
  Numbers(SpirvBuilder &builder, Kind indexKind)
      : builder(builder), indexKind(indexKind) {}

  static bool isSupported(mlir::Type type);
  static Kind getMemoryKind(mlir::Type type);
  Kind getKind(mlir::Type type) const;

  Scalar getConstant(mlir::Attribute number) const;
  Scalar fromMemory(Scalar stored, mlir::Type type) const;
  Scalar toMemory(Scalar value, mlir::Type type) const;
  /// An integer with its sign in all the high bits of its register.
  Scalar signExtend(Scalar value, mlir::Type type) const;

  /// The results of an elementwise op for one element. Empty if the op is not
  /// known.
  llvm::SmallVector<Scalar, 2> compute(mlir::Operation *op,
                                       llvm::ArrayRef<Scalar> operands) const;
  /// Likewise for the op of arith or math that has this name, and operands and
  /// a result of one type.
  std::optional<Scalar> compute(llvm::StringRef name, mlir::Type type,
                                llvm::ArrayRef<Scalar> operands) const;

private:
  unsigned getBits(mlir::Type type) const;
  /// Rounds or wraps what a register holds to a value of `type`.
  Scalar narrow(Scalar value, mlir::Type type) const;
  std::optional<Scalar> computeInteger(llvm::StringRef name, mlir::Type type,
                                       llvm::ArrayRef<Scalar> operands) const;
  std::optional<Scalar> convert(llvm::StringRef name, Scalar value,
                                mlir::Type from, mlir::Type to) const;
  llvm::SmallVector<Scalar, 2>
  multiplyExtended(Scalar a, Scalar b, mlir::Type type, bool isSigned) const;

  SpirvBuilder &builder;
  Kind indexKind;
};

/// The high half of the product of two unsigned integers.
Scalar multiplyHigh(Scalar a, Scalar b);

Scalar isNan(Scalar x);
Scalar absolute(Scalar x);
/// Whether the highest bit is set, of an integer or a float.
Scalar hasSign(Scalar x);
Scalar copySign(Scalar magnitude, Scalar sign);

/// The op of arith or math that has this name, on f32 or f64, if it is known.
std::optional<Scalar> computeFloat(llvm::StringRef name,
                                   llvm::ArrayRef<Scalar> operands);

} // namespace graft::vulkan

#endif // GRAFT_VULKAN_NUMBERS_H
