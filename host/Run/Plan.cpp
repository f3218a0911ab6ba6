#include "Run/Plan.h"

#include "Support/Report.h"

using namespace mlir;
using namespace graft;

FailureOr<Plan> graft::planCall(const Call &call,
                                ArrayRef<HostFunction> functions) {
  const auto *function = llvm::find_if(functions, [&](const HostFunction &f) {
    return f.name == call.function;
  });
  if (function == functions.end())
    return reportError("the config left no function named '" + call.function +
                       "'");

  Plan plan;
  std::map<std::pair<Operand::Kind, size_t>, Plan::Argument> arguments;
  for (auto [position, operand] : llvm::enumerate(function->operands)) {
    Plan::Argument &argument = arguments[{operand.kind, operand.index}];
    auto type = dyn_cast<MemRefType>(operand.type);
    MutableArrayRef<char> given;
    if (position < call.operands.size())
      given = call.operands[position].getBytes();
    if (!type) {
      argument.value.assign(given.begin(), given.end());
      continue;
    }
    argument.buffer = plan.buffers.size();
    Plan::Buffer &buffer = plan.buffers.emplace_back();
    buffer.name =
        (getKindName(operand.kind) + " " + Twine(operand.index)).str();
    buffer.size =
        type.getNumElements() * getElementBytes(type.getElementType());
    if (operand.kind == Operand::Kind::Constant)
      buffer.contents = getBytes(operand.data);
    if (operand.kind == Operand::Kind::Argument)
      buffer.contents.assign(given.begin(), given.end());
    if (operand.kind == Operand::Kind::Result ||
        (operand.kind == Operand::Kind::Argument &&
         isa<MemRefType>(call.operands[position].getType())))
      buffer.destination = given;
  }
  for (const Launch &launch : function->launches) {
    Plan::Step &step =
        plan.steps.emplace_back(Plan::Step{&launch, launch.grid, {}});
    for (const Operand &operand : launch.arguments)
      step.arguments.push_back(arguments.at({operand.kind, operand.index}));
  }
  return plan;
}
