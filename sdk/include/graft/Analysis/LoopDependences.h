// The order in which the ops of a loop body must touch memory.

#ifndef GRAFT_ANALYSIS_LOOPDEPENDENCES_H
#define GRAFT_ANALYSIS_LOOPDEPENDENCES_H

#include "graft/Analysis/MemoryAccesses.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace graft {

/// Whether `op` only prints, which is ordered with other output alone.
bool isOutput(mlir::Operation *op);

/// The op at position `from` in the body must run before the one at `to` does,
/// `distance` iterations later.
struct Dependence {
  size_t from, to;
  int64_t distance;
};

/// The shortest dependences through memory, in a loop of `trips` iterations
/// that advances by `step`, or if there is none by any positive number.
/// Distinct arguments are assumed not to overlap.
///
/// `getAccesses` is asked about each op of the body. To cover several threads,
/// give `isUniform`: an index from outside the loop that fails it could be
/// anything.
llvm::SmallVector<Dependence> findMemoryDependences(
    mlir::scf::ForOp loop, std::optional<int64_t> step, int64_t trips,
    llvm::function_ref<llvm::SmallVector<MemoryAccess>(mlir::Operation *)>
        getAccesses = collectAccesses,
    llvm::function_ref<bool(mlir::Value)> isUniform = nullptr);

} // namespace graft

#endif // GRAFT_ANALYSIS_LOOPDEPENDENCES_H
