#include "Profiler.h"

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/CallInterfaces.h"

using namespace mlir;
using namespace graft;

void Profiler::attach(ModuleOp module) {
  if (!module->hasAttr(profileAttrName))
    return;
  module.walk([&](CallOpInterface call) {
    auto name = call->getAttrOfType<StringAttr>(kernelNameAttrName);
    if (!name || call->getNumOperands() == 0)
      return;
    sites.push_back({name, call.getLoc(), {}});
    OpBuilder b(call);
    Operation *address = call->getDialect()->materializeConstant(
        b,
        b.getI64IntegerAttr(reinterpret_cast<intptr_t>(&sites.back().counters)),
        b.getI64Type(), call.getLoc());
    if (address)
      call->setOperand(0, address->getResult(0));
  });
}

void Profiler::reset() {
  for (Site &site : sites)
    site.counters = {};
}

std::vector<KernelTime> Profiler::read() const {
  std::vector<KernelTime> times;
  times.reserve(sites.size());
  for (const auto &[name, location, counters] : sites)
    times.push_back({name.str(), location, counters.calls,
                     static_cast<double>(counters.nanoseconds) * 1e-9,
                     static_cast<double>(counters.operations),
                     static_cast<double>(counters.bytes)});
  return times;
}
