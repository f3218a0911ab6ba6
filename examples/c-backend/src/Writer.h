// Writes ops as C statements. Each value becomes a variable: a number of
// Scalars.h, or for a memref a GRAFT_buffer of Prelude.c.

#ifndef CBACKEND_WRITER_H
#define CBACKEND_WRITER_H

#include "graft/Backend/CInterface.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

namespace cbackend {

using Texts = llvm::SmallVector<std::string>;

/// The initializer of a row-major GRAFT_buffer, given its dynamic extents.
std::string describeDense(llvm::StringRef base, mlir::MemRefType type,
                          llvm::ArrayRef<std::string> extents);

class CWriter {
public:
  explicit CWriter(std::string &text) : os(text) {}

  mlir::LogicalResult writeGlobal(mlir::memref::GlobalOp global);
  mlir::LogicalResult writeFunction(mlir::func::FuncOp function,
                                    const graft::CFunction &interface);

private:
  /// Assigns what the block yields to `variables`.
  void writeBlock(mlir::Block &block, mlir::ValueRange variables);
  /// Each says whether it knows the op. `in` names the operands.
  bool writeScalarOp(mlir::Operation *op, const Texts &in);
  bool writeBufferOp(mlir::Operation *op, const Texts &in);
  bool writeControlOp(mlir::Operation *op, const Texts &in);

  std::string name(mlir::Value value);
  Texts name(mlir::ValueRange values);
  void declare(mlir::Value value, const std::string &initializer);
  /// Without `sources`, they start as zeros.
  void declare(mlir::ValueRange values, mlir::ValueRange sources);
  void assign(mlir::ValueRange variables, mlir::ValueRange values);
  void allocate(mlir::Value buffer, const Texts &extents);
  void returnUnless(const std::string &condition, llvm::StringRef status);

  /// A line that ends in a brace opens a level, and a lone brace closes one.
  template <typename... Arguments>
  void line(llvm::StringRef format, const Arguments &...arguments) {
    depth -= format == "}";
    os.indent(2 * depth) << llvm::formatv(format.data(), arguments...) << "\n";
    depth += format.ends_with("{");
  }

  llvm::raw_string_ostream os;
  size_t depth = 0, numVariables = 0;
  /// The variable of each value, or the literal of a constant.
  llvm::DenseMap<mlir::Value, std::string> names;
  /// The array of each global, or the one element of a constant that repeats
  /// it.
  llvm::StringMap<std::string> globals, splats;
  bool hasFailed = false;
};

} // namespace cbackend

#endif // CBACKEND_WRITER_H
