#include "Simulator/Program.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"

#include <chrono>

using namespace llvm;
using namespace graft::sim;

Program::Program() = default;
Program::~Program() = default;

/// A directive with up to three sizes.
static std::optional<Dim3> findSizes(const ptx::Function &kernel,
                                     StringRef directive) {
  auto found = kernel.directives.find(directive);
  if (found == kernel.directives.end())
    return std::nullopt;
  Dim3 sizes = {1, 1, 1};
  for (auto [size, number] : zip(sizes, found->second))
    size = std::clamp<int64_t>(number, 1, UINT16_MAX);
  return sizes;
}

/// Gives all that the kernel's header says.
static Expected<Kernel> describeKernel(const ptx::Function &source) {
  Kernel kernel;
  kernel.source = &source;
  uint64_t end = 0;
  for (StringRef name : source.parameters) {
    const ptx::Variable &variable = source.scopes[0].variables.at(name);
    kernel.parameters.push_back(
        {alignTo(end, variable.alignment), variable.size});
    end = kernel.parameters.back()[0] + variable.size;
    if (std::max(end, variable.size) > maxParameterBytes)
      return createStringError(
          formatv("expected at most {0} bytes of parameters for kernel '{1}'",
                  maxParameterBytes, source.name));
  }
  kernel.clusterSize =
      findSizes(source, ".reqnctapercluster").value_or(kernel.clusterSize);
  kernel.canWait = product_of(kernel.clusterSize) > 1;

  // With `setmaxnreg`, ptxas gives a thread all the registers that it may.
  constexpr int64_t registerFile = 64 << 10;
  std::optional<Dim3> threads = findSizes(source, ".reqntid");
  if (!threads)
    threads = findSizes(source, ".maxntid");
  std::optional<Dim3> blocks = findSizes(source, ".minnctapersm");
  if (std::optional<Dim3> most = findSizes(source, ".maxnreg"))
    kernel.registers = most->front();
  else if (threads && blocks)
    kernel.registers = std::min<int64_t>(
        256,
        alignDown(registerFile / product_of(*threads) / blocks->front(), 8));
  return kernel;
}

Expected<std::unique_ptr<Program>> Program::load(std::string ptx,
                                                 GlobalMemory &memory) {
  std::unique_ptr<Program> program(new Program);
  Environment &environment = program->environment;
  environment.memory = &memory;
  program->text = std::move(ptx);
  if (Error error = ptx::parse(program->text).moveInto(environment.ptx))
    return error;

  for (const auto &[name, variable] : environment.ptx.variables) {
    if (variable.space != ptx::Space::Global || variable.isExtern)
      continue;
    Expected<Region &> region = memory.allocate(
        "the global '" + name + "'", variable.size, variable.isConstant);
    if (!region)
      return region.takeError();
    std::fill_n(region->data, variable.size, 0);
    copy(variable.contents, region->data);
    environment.globals[&variable] = region->start;
  }

  std::vector<Kernel *> all;
  for (const auto &[name, function] : environment.ptx.functions) {
    if (!function.isKernel)
      continue;
    all.push_back(&program->kernels[name].kernel);
    if (Error error = describeKernel(function).moveInto(*all.back()))
      return error;
  }
  // The first error is then the first in the text.
  sort(all, [](Kernel *a, Kernel *b) {
    return a->source->name.data() < b->source->name.data();
  });
  if (Error error = program->compile(all, /*optimizes=*/false))
    return error;
  return program;
}

Error Program::compile(ArrayRef<Kernel *> some, bool optimizes) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto machine = orc::JITTargetMachineBuilder::detectHost();
  if (!machine)
    return machine.takeError();
  machine->setCodeGenOptLevel(optimizes ? CodeGenOptLevel::Less
                                        : CodeGenOptLevel::None);
  if (Error error = orc::LLJITBuilder()
                        .setJITTargetMachineBuilder(*machine)
                        .create()
                        .moveInto(jits.emplace_back()))
    return error;
  orc::LLJIT &jit = *jits.back();

  auto context = std::make_unique<LLVMContext>();
  auto module = std::make_unique<Module>("kernels", *context);
  module->setTargetTriple(jit.getTargetTriple());
  module->setDataLayout(jit.getDataLayout());
  for (Kernel *kernel : some)
    if (Error error = translateKernel(environment, *kernel, *module, optimizes))
      return error;
  if (optimizes) {
    legacy::PassManager passes;
    // It gives floats their type back, and so their registers.
    passes.add(createInstructionCombiningPass());
    passes.run(*module);
  }
  if (Error error = jit.addIRModule({std::move(module), std::move(context)}))
    return error;
  for (Kernel *kernel : some) {
    Expected<orc::ExecutorAddr> address =
        jit.lookup(getEntryName(*kernel->source));
    if (!address)
      return address.takeError();
    kernel->entry = address->toPtr<decltype(kernel->entry)>();
  }
  return Error::success();
}

const Kernel *Program::findKernel(StringRef name) const {
  auto found = kernels.find(name);
  return found == kernels.end() ? nullptr : &found->second.kernel;
}

/// The most that a block can ask for, which is the largest carve-out in the
/// toolkit's cuda_occupancy.h, less 1 KiB that is reserved from sm_80 on.
static int64_t getSharedLimit(StringRef chip) {
  return 1024 *
         StringSwitch<int64_t>(chip.rtrim("af"))
             .Cases({"sm_70", "sm_72"}, 96)
             .Case("sm_75", 64)
             .Cases({"sm_80", "sm_87"}, 163)
             .Cases({"sm_86", "sm_88", "sm_89", "sm_120", "sm_121"}, 99)
             .Cases({"sm_90", "sm_100", "sm_101", "sm_103", "sm_110"}, 227)
             .Default(48);
}

Error Program::check(const Grid &grid) const {
  const Kernel &kernel = *grid.kernel;
  StringRef chip = environment.ptx.target;
  auto refuse = [&](const Twine &reason) {
    return createStringError(formatv("cannot launch kernel '{0}' on {1}: {2}",
                                     kernel.source->name, chip, reason.str()));
  };
  struct Limit {
    StringRef what;
    int64_t value, least, most;
  };
  std::optional<Dim3> declared = findSizes(*kernel.source, ".maxntid");
  int64_t staticBytes = kernel.shared.front().offset;
  const Limit limits[] = {
      {"threads in a block", product_of(grid.blockSize), 1,
       std::min<int64_t>(1024, declared ? product_of(*declared) : 1024)},
      {"threads along x", grid.blockSize[0], 1, 1024},
      {"threads along y", grid.blockSize[1], 1, 1024},
      {"threads along z", grid.blockSize[2], 1, 64},
      {"blocks in a cluster", product_of(kernel.clusterSize), 1, 8},
      {"bytes of shared memory", staticBytes + int64_t(grid.dynamicSharedBytes),
       0, getSharedLimit(chip)}};
  for (const Limit &limit : limits)
    if (limit.value < limit.least || limit.value > limit.most)
      return refuse(formatv("expected {0} to {1} {2}, got {3}", limit.least,
                            limit.most, limit.what, limit.value));
  if (std::optional<Dim3> required = findSizes(*kernel.source, ".reqntid");
      required && required != grid.blockSize)
    return refuse("expected a block of " + toString(*required) + ", got " +
                  toString(grid.blockSize));
  for (auto [size, part] : zip_equal(grid.size, kernel.clusterSize))
    if (size < 1 || size % part != 0)
      return refuse("expected a grid of whole clusters of " +
                    toString(kernel.clusterSize) + ", got " +
                    toString(grid.size));
  return Error::success();
}

Error Program::launch(const Grid &grid, ArrayRef<std::string> arguments) {
  Region &parameters = environment.memory->getRegions()[parameterRegion];
  for (auto [place, bytes] : zip_equal(grid.kernel->parameters, arguments)) {
    auto [offset, size] = place;
    std::fill_n(parameters.data + offset, size, 0);
    copy(StringRef(bytes).take_front(size), parameters.data + offset);
    parameters.size = offset + size;
  }

  Compiled &compiled = kernels[grid.kernel->source->name];
  auto prepare = [&](double secondsLeft) -> Error {
    constexpr double secondsToOptimizeAnInstruction = 1e-4;
    if (compiled.isOptimized ||
        compiled.seconds + secondsLeft <
            0.02 + secondsToOptimizeAnInstruction *
                       grid.kernel->source->instructions.size())
      return Error::success();
    compiled.isOptimized = true;
    return compile(&compiled.kernel, /*optimizes=*/true);
  };
  if (Error error = prepare(0))
    return error;
  auto start = std::chrono::steady_clock::now();
  Error error = runGrid(grid, prepare);
  compiled.seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
          .count();
  return error;
}
