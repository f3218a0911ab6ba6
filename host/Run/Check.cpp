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

Verdict Reference::compare(const Observation &run) const {
  Verdict verdict{run.status, {}};
  if (!run.hasRun())
    return verdict;
  for (size_t position : payload->getOutputs()) {
    std::string difference = describeDifference(run.operands[position],
                                                expected[position], tolerance);
    if (!difference.empty())
      verdict.differences.push_back(payload->getName(position) + ": " +
                                    difference);
  }
  return verdict;
}

Verdict Reference::check(const OpenDevice &device, const Observation &first,
                         function_ref<Observation()> runReversed,
                         bool findsRaces) const {
  Verdict forward = compare(first);
  if (!device.hasTwoOrders || !first.hasRun() ||
      (!forward.isRight() && !findsRaces))
    return forward;
  Observation second = runReversed();
  Verdict reversed = compare(second);
  reversed.isReversed = true;
  forward.isRace = reversed.isRace =
      second.hasRun() && forward.differences != reversed.differences;
  return forward.isRight() ? reversed : forward;
}
