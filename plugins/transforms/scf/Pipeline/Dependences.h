// The order in which the ops of a loop body must touch memory.

#ifndef GRAFT_SCF_PIPELINE_DEPENDENCES_H
#define GRAFT_SCF_PIPELINE_DEPENDENCES_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace graft {

/// The op at position `from` in the body must run before the one at `to` does,
/// `distance` iterations later.
struct Dependence {
  size_t from, to;
  int64_t distance;
};

/// The shortest dependences through memory, in a loop of `trips` iterations
/// that advances by `step`, or if there is none by any positive number.
/// Distinct arguments are assumed not to overlap.
llvm::SmallVector<Dependence> findMemoryDependences(mlir::scf::ForOp loop,
                                                    std::optional<int64_t> step,
                                                    int64_t trips);

} // namespace graft

#endif // GRAFT_SCF_PIPELINE_DEPENDENCES_H
