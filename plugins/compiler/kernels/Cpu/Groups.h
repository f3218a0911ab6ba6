// The code generators for CPUs behind the ops of Groups.td.

#ifndef GRAFT_KERNELS_CPU_GROUPS_H
#define GRAFT_KERNELS_CPU_GROUPS_H

#include "Attention.h"
#include "Cpu/Function.h"

namespace graft::cpu {

void emitRows(Emitter &e, const RowGroup &group, const Machine &machine);

/// The numbers of `kernel.vectorize_attention`; 0 is to be chosen.
struct AttentionSizes {
  int64_t blockQueries = 0, blockKeys = 0;
};

void emitAttention(Emitter &e, const Attention &attention,
                   const Machine &machine, const AttentionSizes &wanted);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_GROUPS_H
