// One payload op as a transform op sees it: its refusals and its numbers.

#ifndef GRAFT_TARGET_H
#define GRAFT_TARGET_H

#include "graft/Outcome.h"

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

#include <limits>

namespace graft {

/// The integers from `min` to `max`, both included.
struct IntRange {
  int64_t min = std::numeric_limits<int64_t>::min();
  int64_t max = std::numeric_limits<int64_t>::max();

  static IntRange any() { return {}; }
  static IntRange positive() { return {.min = 1}; }
  static IntRange nonNegative() { return {.min = 0}; }
  /// The positions in a list of `size` elements.
  static IntRange below(int64_t size) { return {.min = 0, .max = size - 1}; }
};

/// One run of a transform op. ApplyToEach makes its own; an op that implements
/// `apply` itself makes one to get Targets.
class Step {
public:
  Step(mlir::Operation *transformOp, mlir::transform::TransformState &state,
       size_t numTargets);
  ~Step();

  mlir::Operation *getTransformOp() const;
  mlir::transform::TransformState &getState() const;
  size_t getNumTargets() const;

  /// What an operand of the transform op held when it was first asked for.
  /// Later calls take constant time.
  llvm::ArrayRef<mlir::transform::MappedValue> getMapped(mlir::Value operand);

  /// The one `T` that the targets of this run share, made on first use. It
  /// keeps a step linear where each target would scan the same function or
  /// module. The op must keep it right as it changes the payload.
  template <typename T>
  T &getShared() {
    std::shared_ptr<void> &slot = getSlot(llvm::getTypeName<T>());
    if (!slot)
      slot = std::make_shared<T>();
    return *static_cast<T *>(slot.get());
  }

private:
  std::shared_ptr<void> &getSlot(llvm::StringRef typeName);

  struct Impl;
  std::unique_ptr<Impl> impl;
};

/// The payload op at `index` among the targets of a Step.
///
/// A number's `source` is an integer attribute, or an operand of the transform
/// op: a param, a handle to ops with one result, or a value handle. An operand
/// holds one element for all targets, or one for each. `what` names the number
/// in a refusal, as in "tile size".
class Target {
public:
  using Ints = llvm::SmallVector<int64_t>;
  using Sizes = llvm::SmallVector<mlir::OpFoldResult>;

  Target(Step &step, mlir::Operation *op, size_t index);

  mlir::Operation *getOp() const { return op; }
  size_t getIndex() const { return index; }
  Step &getStep() const { return *step; }
  mlir::transform::TransformState &getState() const { return step->getState(); }

  /// False under `graft.unchecked`, which waives the checks of meaning. It
  /// never waives those against crashes and invalid IR.
  bool checksMeaning() const;

  /// A silenceable error at the transform op, with a note at the target:
  /// `return target.refuse() << "expected rank 2, got " << rank;`
  Outcome refuse(const llvm::Twine &message = {}) const;

  /// A definite error, for a payload that is already partly changed.
  Outcome fail(const llvm::Twine &message) const;

  /// An integer known now; a handle must point to a constant.
  Result<int64_t> readInt(mlir::OpFoldResult source, llvm::StringRef what,
                          IntRange range = {}) const;
  Result<Ints> readInts(llvm::ArrayRef<mlir::OpFoldResult> sources,
                        llvm::StringRef what, IntRange range = {}) const;

  /// An index attribute, or a payload value of type index that the target can
  /// use. `range` is checked where the value is a constant.
  Result<mlir::OpFoldResult> readSize(mlir::OpFoldResult source,
                                      llvm::StringRef what,
                                      IntRange range = {}) const;
  Result<Sizes> readSizes(llvm::ArrayRef<mlir::OpFoldResult> sources,
                          llvm::StringRef what, IntRange range = {}) const;

  /// A whole list from one source: an array attribute, an operand whose
  /// elements are the list for all targets, or a param of arrays (one for all
  /// targets, or one for each).
  Result<Ints> readPackedInts(mlir::OpFoldResult source, llvm::StringRef what,
                              IntRange range = {}) const;
  Result<Sizes> readPackedSizes(mlir::OpFoldResult source, llvm::StringRef what,
                                IntRange range = {}) const;

  /// The source of the number or list called `name`: the operand that
  /// `params(name = %p)` gives, or else the attribute, or else null.
  mlir::OpFoldResult findNamed(llvm::StringRef name) const;
  /// Reads findNamed(name), and refuses if there is none.
  Result<int64_t> readNamedInt(llvm::StringRef name, IntRange range = {}) const;
  /// Reads findNamed(name); if there is none, the list is empty.
  Result<Ints> readNamedInts(llvm::StringRef name, IntRange range = {}) const;

private:
  Step *step;
  mlir::Operation *op;
  /// Kept apart, since a transformation may erase `op`.
  mlir::Location location;
  size_t index;
};

} // namespace graft

#endif // GRAFT_TARGET_H
