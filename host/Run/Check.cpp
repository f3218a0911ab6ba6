#include "Run/Check.h"

#include "Run/Compare.h"
#include "Run/Lowering.h"

#include <chrono>

using namespace mlir;
using namespace graft;

FailureOr<Reference> Reference::compute(const Payload &payload,
                                        double tolerance, double timeout) {
  auto start = std::chrono::steady_clock::now();
  Observation run =
      executePlainly(*payload.module, payload.function, payload.operands,
                     /*isReversed=*/false, timeout);
  if (!run.hasRun()) {
    llvm::WithColor::note() << "that was the unscheduled payload, so there is "
                               "nothing to compare with\n";
    return failure();
  }
  Reference reference;
  reference.payload = &payload;
  reference.expected = std::move(run.operands);
  reference.tolerance =
      tolerance < 0 ? graft::getTolerance(*payload.module) : tolerance;
  reference.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
          .count();
  return reference;
}

std::vector<std::string> Reference::compare(ArrayRef<Array> operands) const {
  std::vector<std::string> lines;
  for (size_t position : payload->getOutputs()) {
    std::string difference =
        describeDifference(operands[position], expected[position], tolerance);
    if (!difference.empty())
      lines.push_back(payload->getName(position) + ": " + difference);
  }
  return lines;
}
