#include "graft/Backend/Plan.h"

#include "LaunchesImpl.h"
#include "graft/Types.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace mlir;
using namespace graft;

struct LLVM_LIBRARY_VISIBILITY graft::PlannedBufferImpl {
  std::string name;
  size_t size = 0;
  std::string contents;
  MutableArrayRef<char> destination;
  bool isReadOnly = false;
};

struct LLVM_LIBRARY_VISIBILITY graft::PlannedArgumentImpl {
  std::optional<size_t> buffer;
  std::string value;
};

struct LLVM_LIBRARY_VISIBILITY graft::PlannedLaunchImpl {
  Launch launch;
  std::array<int64_t, 3> grid;
  std::vector<PlannedArgumentImpl> arguments;
};

struct LLVM_LIBRARY_VISIBILITY graft::PlanImpl {
  HostProgram program;
  std::vector<int64_t> inputs;
  std::vector<PlannedBufferImpl> buffers;
  std::vector<PlannedLaunchImpl> launches;
};

StringRef PlannedBuffer::getName() const { return getImpl().name; }
size_t PlannedBuffer::getNumBytes() const { return getImpl().size; }
bool PlannedBuffer::isReadOnly() const { return getImpl().isReadOnly; }
StringRef PlannedBuffer::getContents() const { return getImpl().contents; }
MutableArrayRef<char> PlannedBuffer::getDestination() const {
  return getImpl().destination;
}

std::optional<size_t> PlannedArgument::getBuffer() const {
  return getImpl().buffer;
}
StringRef PlannedArgument::getValue() const { return getImpl().value; }

Launch PlannedLaunch::getLaunch() const { return getImpl().launch; }
std::array<int64_t, 3> PlannedLaunch::getGrid() const { return getImpl().grid; }
OpaqueRange<PlannedArgument> PlannedLaunch::getArguments() const {
  return OpaqueRange<PlannedArgument>(getImpl().arguments);
}

OpaqueRange<PlannedBuffer> Plan::getBuffers() const {
  return OpaqueRange<PlannedBuffer>(getImpl().buffers);
}
OpaqueRange<PlannedLaunch> Plan::getLaunches() const {
  return OpaqueRange<PlannedLaunch>(getImpl().launches);
}
ArrayRef<int64_t> Plan::getInputs() const { return getImpl().inputs; }

static std::vector<int64_t> readInputs(const Call &call,
                                       HostFunction function) {
  std::vector<int64_t> inputs;
  for (auto [array, operand] :
       llvm::zip(call.operands, function.getOperands())) {
    int64_t &value = inputs.emplace_back();
    if (auto type = dyn_cast<MemRefType>(operand.getType())) {
      for (auto [dim, extent] : llvm::enumerate(array.getShape()))
        if (type.isDynamicDim(dim))
          inputs.push_back(extent);
      continue;
    }
    llvm::copy(array.getBytes().take_front(sizeof value),
               reinterpret_cast<char *>(&value));
    if (auto type = dyn_cast<IntegerType>(operand.getType());
        type && type.getWidth() > 1 && type.getWidth() < 64)
      value = llvm::SignExtend64(value, type.getWidth());
  }
  return inputs;
}

/// The value of each of the function's sizes, if they meet its requirements.
static FailureOr<std::vector<int64_t>> evaluate(HostFunction function,
                                                ArrayRef<int64_t> inputs) {
  ArrayRef<SizeNode> nodes = function.getSizeNodes();
  std::vector<int64_t> values(nodes.size());
  int64_t count =
      evaluateSizes(nodes.data(), nodes.size(), inputs.data(), values.data());
  auto refuse = [&](const Twine &reason) {
    return reportError("the operands do not fit '" + function.getName() +
                       "': " + reason);
  };
  for (Requirement requirement : function.getRequirements())
    if (Size condition = requirement.getCondition();
        condition.getPosition() < count && !values[condition.getPosition()])
      return refuse(requirement.getMessage() + "; expected " +
                    condition.print());
  if (count != std::ssize(nodes))
    return refuse(function.getImpl().sizes->print(count) +
                  " overflows or divides by zero");
  return values;
}

/// What a kernel gets for an operand, by that one's kind and index.
using Arguments =
    std::map<std::pair<Operand::Kind, size_t>, PlannedArgumentImpl>;

/// Appends the buffers that the function's operands need to `buffers`.
static Arguments planOperands(const Call &call, HostFunction function,
                              ArrayRef<int64_t> values,
                              std::vector<PlannedBufferImpl> &buffers) {
  constexpr StringLiteral sharedSuffix = " (or a later one in its place)";
  // Only equal sizes share a buffer, so that each keeps its exact bounds.
  DenseMap<std::pair<int64_t, int64_t>, size_t> storages;
  Arguments arguments;
  for (auto [position, operand] : llvm::enumerate(function.getOperands())) {
    Operand::Kind kind = operand.getKind();
    PlannedArgumentImpl &argument = arguments[{kind, operand.getIndex()}];
    MutableArrayRef<char> given;
    if (position < call.operands.size())
      given = call.operands[position].getBytes();
    std::string contents;
    if (kind == Operand::Kind::Constant || kind == Operand::Kind::State)
      contents = expandConstant(operand);
    else if (kind == Operand::Kind::Argument)
      contents.assign(given.begin(), given.end());
    if (!operand.isBuffer()) {
      argument.value = std::move(contents);
      continue;
    }
    int64_t size = values[operand.getNumBytes().getPosition()];
    argument.buffer = buffers.size();
    if (kind == Operand::Kind::Temporary) {
      auto [storage, isNew] =
          storages.try_emplace({operand.getStorage(), size}, buffers.size());
      argument.buffer = storage->second;
      if (!isNew) {
        std::string &name = buffers[storage->second].name;
        if (!StringRef(name).ends_with(sharedSuffix))
          name += sharedSuffix;
        continue;
      }
    }
    PlannedBufferImpl &buffer = buffers.emplace_back();
    buffer.name = operand.getName();
    buffer.size = size;
    buffer.contents = std::move(contents);
    if (kind == Operand::Kind::Result ||
        (kind == Operand::Kind::Argument &&
         isa<MemRefType>(call.operands[position].getType())))
      buffer.destination = given;
    else
      buffer.isReadOnly =
          kind == Operand::Kind::Argument || kind == Operand::Kind::Constant;
  }
  return arguments;
}

FailureOr<Plan> graft::planCall(const Call &call, const HostProgram &program,
                                const std::array<int64_t, 3> &maxGrid) {
  HostFunction function = program.getFunctions().front();
  auto plan = std::make_shared<PlanImpl>();
  plan->program = program;
  plan->inputs = readInputs(call, function);
  FailureOr<std::vector<int64_t>> evaluated = evaluate(function, plan->inputs);
  if (failed(evaluated))
    return failure();
  ArrayRef<int64_t> values = *evaluated;
  Arguments arguments = planOperands(call, function, values, plan->buffers);

  for (Launch launch : function.getLaunches()) {
    PlannedLaunchImpl planned{launch, {}, {}};
    llvm::transform(launch.getGrid(), planned.grid.begin(),
                    [&](Size size) { return values[size.getPosition()]; });
    if (*llvm::min_element(planned.grid) <= 0)
      continue;
    if (!std::ranges::equal(planned.grid, maxGrid, std::less_equal()))
      return reportError(llvm::formatv(
          "the grid of '{0}' is too large: expected at most [{1}], got [{2}]",
          launch.getName(), llvm::iterator_range(maxGrid),
          llvm::iterator_range(planned.grid)));
    for (Operand operand : launch.getArguments()) {
      if (operand.getKind() == Operand::Kind::Computed)
        planned.arguments.emplace_back().value.assign(
            reinterpret_cast<const char *>(
                &values[operand.getValue().getPosition()]),
            getElementBytes(operand.getType()));
      else
        planned.arguments.push_back(
            arguments.at({operand.getKind(), operand.getIndex()}));
    }
    plan->launches.push_back(std::move(planned));
  }
  return Plan(std::move(plan));
}
