// The page of --graft-report.

#ifndef GRAFT_HOST_TRACE_HTMLREPORT_H
#define GRAFT_HOST_TRACE_HTMLREPORT_H

#include "Trace/Event.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/LogicalResult.h"

namespace graft {

/// Writes the page of --graft-report. `events` are in the order of their
/// starts. `profile` is null, or as graft-run --json has it.
llvm::LogicalResult writeReport(const std::string &path, llvm::StringRef title,
                                llvm::ArrayRef<Event> events,
                                llvm::StringRef otherDiagnostics,
                                const llvm::json::Value &profile);

} // namespace graft

#endif // GRAFT_HOST_TRACE_HTMLREPORT_H
