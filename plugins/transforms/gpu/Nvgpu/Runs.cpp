#include "Nvgpu/Runs.h"

#include "Support/Divergence.h"
#include "graft/Analysis/Alias.h"
#include "graft/Analysis/Bounds.h"
#include "graft/Analysis/Elements.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace graft;

static std::optional<Run> findRun(Operation *op) {
  if (auto load = dyn_cast<vector::LoadOp>(op))
    return Run{op, load.getResult(), load.getBase(), load.getIndices()};
  if (auto store = dyn_cast<vector::StoreOp>(op))
    return Run{op, store.getValueToStore(), store.getBase(),
               store.getIndices()};
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  if (!transfer || !isa<MemRefType>(transfer.getShapedType()) ||
      !transfer.getPermutationMap().isMinorIdentity() ||
      transfer.hasOutOfBoundsDim() ||
      isa_and_present<vector::MaskOp>(op->getParentOp()))
    return std::nullopt;
  return Run{op, cast<TypedValue<VectorType>>(transfer.getVector()),
             cast<TypedValue<MemRefType>>(transfer.getBase()),
             transfer.getIndices(), transfer.getMask()};
}

std::optional<Run> Run::of(Operation *op) {
  std::optional<Run> run = findRun(op);
  if (!run)
    return std::nullopt;
  VectorType vector = run->vector.getType();
  MemRefType memref = run->memref.getType();
  Type element = vector.getElementType();
  // Narrower or odd elements lie closer in a vector than in a buffer.
  if (vector.getRank() != 1 || vector.isScalable() || memref.getRank() == 0 ||
      memref.getElementType() != element || !element.isIntOrFloat() ||
      element.getIntOrFloatBitWidth() % 8 != 0 || !memref.isLastDimUnitStride())
    return std::nullopt;
  return run;
}

/// False if `index` is plainly not always a multiple of `factor`.
static bool mayBeMultiple(Value index, int64_t factor) {
  SmallVector<Value> terms = {index};
  DenseSet<Value> seen;
  while (factor > 1 && !terms.empty()) {
    Value term = terms.pop_back_val();
    if (!seen.insert(term).second)
      continue;
    if (getThreadDimension(term) ||
        getConstantIntValue(term).value_or(0) % factor != 0)
      return false;
    if (scf::ForOp loop = scf::getForInductionVarOwner(term))
      llvm::append_values(terms, loop.getLowerBound(), loop.getStep());
    else if (auto sum = term.getDefiningOp<arith::AddIOp>())
      llvm::append_range(terms, sum.getOperands());
  }
  return true;
}

bool Run::mayBeAligned() const {
  int64_t length = getLength();
  auto [strides, offset] = memref.getType().getStridesAndOffset();
  if (ShapedType::isStatic(offset) && offset % length != 0)
    return false;
  return llvm::all_of(llvm::zip(indices, strides), [&](auto pair) {
    auto [index, stride] = pair;
    return ShapedType::isDynamic(stride) ||
           mayBeMultiple(index, length / std::gcd(length, stride));
  });
}

bool Run::mayOverlap(const Run &other) const {
  if (memref != other.memref || !hasDistinctElements(memref))
    return mayAlias(memref, other.memref, ArgumentAliasing::Distinct);
  for (size_t dim : llvm::seq(indices.size())) {
    bool isLast = dim + 1 == indices.size();
    std::optional<int64_t> gap =
        findDifference(other.indices[dim], indices[dim]);
    if (gap && (isLast ? *gap >= getLength() || *gap <= -other.getLength()
                       : *gap != 0))
      return false;
  }
  return true;
}
