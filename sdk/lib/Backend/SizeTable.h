// The expressions behind the sizes of graft/Backend/Launches.h.

#ifndef GRAFT_LIB_BACKEND_SIZETABLE_H
#define GRAFT_LIB_BACKEND_SIZETABLE_H

#include "graft/Backend/SizeNode.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/raw_ostream.h"

#include <optional>
#include <vector>

namespace graft {

/// A position in a SizeTable.
using SizeId = int64_t;

/// The sizes of one function. Equal expressions have one position.
class LLVM_LIBRARY_VISIBILITY SizeTable {
public:
  SizeId getConstant(int64_t value) { return intern({SizeConstant, value, 0}); }
  SizeId addInput(int64_t position, std::string name, bool isNonNegative);
  /// Folds constants and neutral elements.
  SizeId get(SizeOp op, SizeId left, SizeId right);

  llvm::ArrayRef<SizeNode> getNodes() const { return nodes; }
  std::optional<int64_t> getValue(SizeId size) const;
  bool isNonNegative(SizeId size) const { return nonNegative[size]; }
  /// In the syntax of the launch description.
  std::string print(SizeId size) const;
  /// As the steps of a library's description, of which the last gives `size`.
  /// A part that is used twice is printed once.
  std::vector<std::string> printSteps(SizeId size) const;

private:
  SizeId intern(SizeNode node);
  void print(llvm::raw_ostream &os, SizeId size, int outerPrecedence) const;

  std::vector<SizeNode> nodes;
  std::vector<bool> nonNegative;
  llvm::DenseMap<std::tuple<int64_t, int64_t, int64_t>, SizeId> positions;
  llvm::DenseMap<SizeId, std::string> names;
};

} // namespace graft

#endif // GRAFT_LIB_BACKEND_SIZETABLE_H
