// Whether a payload means anything on its inputs.

#ifndef GRAFT_HOST_RUN_UNDEFINED_H
#define GRAFT_HOST_RUN_UNDEFINED_H

#include "Run/Execute.h"
#include "Run/Payload.h"

namespace graft {

/// Runs `payload` with no schedule. If it reaches undefined behavior, or an
/// output depends on poison, that is reported and the run counts as a fault.
Observation executeIfDefined(const Payload &payload, double timeout);

} // namespace graft

#endif // GRAFT_HOST_RUN_UNDEFINED_H
