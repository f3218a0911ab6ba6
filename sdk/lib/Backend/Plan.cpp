#include "graft/Backend/Plan.h"

#include "graft/Report.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace graft;

constexpr StringLiteral sharedSuffix = " (or a later one in its place)";

/// The value of each of the function's sizes, if they meet its requirements.
static FailureOr<std::vector<int64_t>> evaluate(const Call &call,
                                                const HostFunction &function) {
  ArrayRef<SizeNode> nodes = function.sizes.getNodes();
  std::vector<int64_t> values(nodes.size());
  int64_t count =
      evaluateSizes(nodes.data(), nodes.size(),
                    getInputs(call, function).data(), values.data());
  auto refuse = [&] {
    return "the operands do not fit '" + function.name + "': ";
  };
  for (const auto &[condition, message, isAboutExtents] : function.requirements)
    if (condition < count && !values[condition])
      return reportError(refuse() + message + "; expected " +
                         function.sizes.print(condition));
  if (count != std::ssize(nodes))
    return reportError(refuse() + function.sizes.print(count) +
                       " overflows or divides by zero");
  return values;
}

std::vector<int64_t> graft::getInputs(const Call &call,
                                      const HostFunction &function) {
  std::vector<int64_t> inputs;
  for (auto [array, operand] : llvm::zip(call.operands, function.operands)) {
    int64_t &value = inputs.emplace_back();
    if (auto type = dyn_cast<MemRefType>(operand.type)) {
      for (auto [dim, extent] : llvm::enumerate(array.getShape()))
        if (type.isDynamicDim(dim))
          inputs.push_back(extent);
      continue;
    }
    llvm::copy(array.getBytes().take_front(sizeof value),
               reinterpret_cast<char *>(&value));
    if (auto type = dyn_cast<IntegerType>(operand.type);
        type && type.getWidth() > 1 && type.getWidth() < 64)
      value = llvm::SignExtend64(value, type.getWidth());
  }
  return inputs;
}

FailureOr<Plan> graft::planCall(const Call &call,
                                ArrayRef<HostFunction> functions) {
  const auto *function = llvm::find_if(functions, [&](const HostFunction &f) {
    return f.name == call.function;
  });
  if (function == functions.end())
    return reportError("the config left no function named '" + call.function +
                       "'");

  FailureOr<std::vector<int64_t>> evaluated = evaluate(call, *function);
  if (failed(evaluated))
    return failure();
  ArrayRef<int64_t> values = *evaluated;

  Plan plan;
  // Only equal sizes share a buffer, so that each keeps its exact bounds.
  DenseMap<std::pair<size_t, int64_t>, size_t> storages;
  std::map<std::pair<Operand::Kind, size_t>, Plan::Argument> arguments;
  for (auto [position, operand] : llvm::enumerate(function->operands)) {
    Plan::Argument &argument = arguments[{operand.kind, operand.index}];
    auto type = dyn_cast<MemRefType>(operand.type);
    MutableArrayRef<char> given;
    if (position < call.operands.size())
      given = call.operands[position].getBytes();
    if (!type) {
      argument.value = operand.data ? ConstantBytes(operand.data).expand()
                                    : std::string(given.begin(), given.end());
      continue;
    }
    argument.buffer = plan.buffers.size();
    if (operand.kind == Operand::Kind::Temporary) {
      auto [storage, isNew] = storages.try_emplace(
          {operand.place, values[operand.size]}, *argument.buffer);
      argument.buffer = storage->second;
      if (!isNew) {
        std::string &name = plan.buffers[storage->second].name;
        if (!StringRef(name).ends_with(sharedSuffix))
          name += sharedSuffix;
        continue;
      }
    }
    Plan::Buffer &buffer = plan.buffers.emplace_back();
    buffer.name =
        (getKindName(operand.kind) + " " + Twine(operand.index)).str();
    buffer.size = values[operand.size];
    if (operand.kind == Operand::Kind::Constant)
      buffer.contents = ConstantBytes(operand.data).expand();
    if (operand.kind == Operand::Kind::Argument)
      buffer.contents.assign(given.begin(), given.end());
    if (operand.kind == Operand::Kind::Result ||
        (operand.kind == Operand::Kind::Argument &&
         isa<MemRefType>(call.operands[position].getType())))
      buffer.destination = given;
  }
  for (const Launch &launch : function->launches) {
    Plan::Step step{&launch, {}, {}};
    llvm::transform(launch.grid, step.grid.begin(),
                    [&](Size size) { return values[size]; });
    if (*llvm::min_element(step.grid) <= 0)
      continue;
    if (step.grid[0] > INT32_MAX ||
        std::max(step.grid[1], step.grid[2]) > UINT16_MAX)
      return reportError(llvm::formatv(
          "the grid of '{0}' is too large: expected at most [{1}, {2}, {2}], "
          "got [{3}]",
          launch.name, INT32_MAX, UINT16_MAX, llvm::iterator_range(step.grid)));
    for (const Operand &operand : launch.arguments) {
      if (operand.kind == Operand::Kind::Computed)
        step.arguments.push_back(
            {std::nullopt,
             {reinterpret_cast<const char *>(&values[operand.size]),
              static_cast<size_t>(getElementBytes(operand.type))}});
      else
        step.arguments.push_back(arguments.at({operand.kind, operand.index}));
    }
    plan.steps.push_back(std::move(step));
  }
  return plan;
}
