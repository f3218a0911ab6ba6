// Whether two memrefs may name the same memory.
//
// A memref is traced through views, selects, branches and loops to its origins:
// allocations, globals, arguments, or values of which nothing is known. Two
// views of one buffer always may alias, since offsets are not compared.
//
// MLIR's LocalAliasAnalysis is asked about allocations, where its "no" holds.
// It is not enough by itself:
// - It says "must alias" of any two views of a buffer, even disjoint ones.
// - It takes the result of `memref.realloc` to be new, which it need not be.
// - It cannot tell two globals apart, nor a global from an allocation. Nor can
//   a comparison of values: two `memref.get_global` may name one symbol.
// - It has no way to assume that arguments are distinct.
// - It gives up after ten steps, and at `bufferization.to_buffer`.

#ifndef GRAFT_ANALYSIS_ALIAS_H
#define GRAFT_ANALYSIS_ALIAS_H

#include "mlir/IR/Value.h"

#include <memory>

namespace graft {

/// What a query assumes of the callers of the function around its values.
enum class ArgumentAliasing : uint8_t {
  /// Nothing.
  Unknown,
  /// Arguments do not overlap each other, but one may be a global. The twins
  /// assume this.
  Distinct,
  /// An argument overlaps no other, and no global. Compiled code assumes this.
  NoAlias,
};

/// The buffer that `memref` is a view of, or else `memref` itself.
mlir::Value getUnderlyingBuffer(mlir::Value memref);

/// Whether `buffer` is the result of an op that gives new memory each time.
bool isAllocation(mlir::Value buffer);

/// Whether the type of `memref` puts it in a GPU's workgroup memory.
bool isInWorkgroupMemory(mlir::Value memref);

/// Whether any value that `a` takes during a call of its function may share
/// memory with any that `b` takes. Null stands for any memory.
bool mayAlias(mlir::Value a, mlir::Value b, ArgumentAliasing arguments);

/// As mayAlias, but of the values that `a` and `b` have at one moment, as two
/// operands of an op do. A buffer that an iteration allocates is then apart
/// from the one that the iteration before handed on.
bool mayAliasInSameIteration(mlir::Value a, mlir::Value b,
                             ArgumentAliasing arguments);

/// Memrefs to test others against, in a time that does not grow with the number
/// of allocations among them. The ops that define them must outlive the set.
class AliasSet {
public:
  explicit AliasSet(ArgumentAliasing arguments);
  ~AliasSet();

  void insert(mlir::Value memref);
  /// Whether graft::mayAlias holds of `memref` and some member.
  bool mayAlias(mlir::Value memref) const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace graft

#endif // GRAFT_ANALYSIS_ALIAS_H
