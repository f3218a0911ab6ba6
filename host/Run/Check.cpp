#include "Run/Check.h"

#include "Run/Compare.h"
#include "Run/Undefined.h"

#include <chrono>

using namespace mlir;
using namespace graft;

/// Says whether the outputs that the payload wrote hold anything to compare.
static LogicalResult checkHasNumbers(const Payload &payload,
                                     ArrayRef<Array> expected) {
  SmallVector<size_t> empty;
  bool hasNumbers = false;
  for (size_t position : payload.getOutputs()) {
    const Array &array = expected[position];
    if (array.getNumElements() == 0 ||
        (position < payload.numArguments &&
         array.getBytes() == payload.operands[position].getBytes()))
      continue;
    if (hasFiniteElement(array))
      hasNumbers = true;
    else
      empty.push_back(position);
  }
  if (!hasNumbers && !empty.empty())
    return reportError("every result of '" + payload.function +
                       "' is NaN or infinite, so a check would show nothing; "
                       "give it inputs that suit it, with --input");
  for (size_t position : empty)
    llvm::WithColor::warning()
        << "all of " << payload.getName(position)
        << " is NaN or infinite, so its check shows little; give the payload "
           "inputs that suit it, with --input\n";
  return success();
}

FailureOr<Reference> Reference::compute(const Payload &payload,
                                        double tolerance, double timeout) {
  auto start = std::chrono::steady_clock::now();
  Observation run = executeIfDefined(payload, timeout);
  if (!run.hasRun() || failed(checkHasNumbers(payload, run.operands)))
    return failure();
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
