// The code generators behind the ops of Strategies.td.

#ifndef GRAFT_KERNELS_CPU_STRATEGIES_H
#define GRAFT_KERNELS_CPU_STRATEGIES_H

#include "Cpu/Function.h"
#include "Kernel.h"

namespace graft::cpu {

void emitVectorLoops(Emitter &e, const Kernel &kernel, const Machine &machine);

/// The numbers of `kernel.multiply_panels`; 0 is to be chosen.
struct PanelSizes {
  int64_t tileRows = 0, tileVectors = 0;
  int64_t blockColumns = 0, blockDepth = 0;
  int64_t unroll = 0;
};

void emitPanelProducts(Emitter &e, const Kernel &kernel,
                       const Contraction &contraction, const Machine &machine,
                       const PanelSizes &wanted);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_STRATEGIES_H
