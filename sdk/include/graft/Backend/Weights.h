// Large constants, as bytes that reach the output without a copy, and without
// LLVM seeing them.
//
// Code finds them through a table with a pointer for each:
//
//   code ──► graft.weights[i] ──► a section of the object, or
//                                 a safetensors file that the first call maps,
//                                 or the memory of a device's process

#ifndef GRAFT_BACKEND_WEIGHTS_H
#define GRAFT_BACKEND_WEIGHTS_H

#include "graft/Backend/Opaque.h"
#include "graft/LargeFiles.h"

#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class Module;
class Triple;
} // namespace llvm

namespace graft {

class Artifacts;
class HostProgram;

inline constexpr llvm::StringLiteral weightsTableName = "graft.weights";

/// As in "F32"; empty for a type that safetensors lacks. A signless integer
/// counts as a signed one.
llvm::StringRef getSafetensorsType(mlir::Type element);

/// The constants of 1 KiB or more that are no splats. Their context must
/// outlive this.
class Weights : public SharedOpaque<struct WeightsImpl> {
public:
  using SharedOpaque::SharedOpaque;

  /// Takes them out of a module in the LLVM dialect, which then reads the
  /// table. Those that must stay become flat arrays of bytes: the first values
  /// of state, and with `keepsAll`, as for an output that is text, every one.
  static Weights extract(mlir::ModuleOp module, bool keepsAll = false);

  /// The constants and the first values of state that the launches take.
  static Weights collect(const HostProgram &program);

  size_t size() const;
  /// The position in the table, if `contents` is among them.
  std::optional<size_t> find(mlir::Attribute contents) const;
  size_t getNumBytes(size_t position) const;

  /// Defines the table in `module`, if there are weights. Without a `fileName`,
  /// the module's object must then go through writeObject. With one, each of
  /// its exported functions, which must all be entries, first maps that file
  /// from beside the library or program, or returns Status::NoWeights.
  void defineTable(llvm::Module &module, llvm::StringRef fileName) const;
  /// Or exports an empty table, for a device to fill with getAddresses.
  void exportTable(llvm::Module &module) const;

  /// Writes an ELF object, with the weights in the place that defineTable left.
  void writeObject(llvm::StringRef object, llvm::raw_ostream &os) const;
  /// Writes the safetensors file, if `artifacts` has one.
  llvm::LogicalResult writeBeside(Artifacts &artifacts) const;
  /// In this process, for as long as this lives. It copies only those that are
  /// not aligned as their globals were.
  std::vector<const char *> getAddresses() const;
};

/// Gives `artifacts` what linkShared would make, a piece at a time.
llvm::LogicalResult writeShared(Writer object, const llvm::Triple &triple,
                                llvm::ArrayRef<llvm::StringRef> libraries,
                                llvm::ArrayRef<std::string> arguments,
                                Artifacts &artifacts);

/// Gives `artifacts` what describeLaunches would make, a piece at a time, and
/// the file of weights if it has one.
llvm::LogicalResult writeLaunches(const HostProgram &program,
                                  llvm::StringRef targetKind,
                                  llvm::StringRef chip, Artifacts &artifacts);

} // namespace graft

#endif // GRAFT_BACKEND_WEIGHTS_H
