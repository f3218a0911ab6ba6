// The device `sim`: compiles a call's kernels for this CPU, and launches them.

#include "Cuda.h.inc"
#include "Nvptx.h"
#include "Simulator/Retarget.h"
#include "graft/Backend/Plan.h"
#include "graft/Report.h"

#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

#include <chrono>

using namespace llvm;
using namespace graft;
using namespace graft::sim;

/// Makes the payload's locations reach LLVM IR, as line tables.
static LogicalResult addLineTables(mlir::ModuleOp module) {
  module.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
    if (auto place = op->getLoc()->findInstanceOf<mlir::FileLineColLoc>())
      op->setLoc(place);
    else if (op != module)
      op->setLoc(op->getParentOp()->getLoc());
  });
  mlir::PassManager passes(module.getContext());
  passes.enableVerifier(false);
  passes.addPass(mlir::LLVM::createDIScopeForLLVMFuncOpPass());
  return passes.run(module);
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

static LogicalResult checkLimits(const Grid &grid, int64_t staticSharedBytes,
                                 StringRef chip) {
  struct Limit {
    StringRef what;
    int64_t value, least, most;
  };
  const Limit limits[] = {
      {"threads in a block", product_of(grid.blockSize), 1, 1024},
      {"threads along x", grid.blockSize[0], 1, 1024},
      {"threads along y", grid.blockSize[1], 1, 1024},
      {"threads along z", grid.blockSize[2], 1, 64},
      {"bytes of static shared memory", staticSharedBytes, 0, 48 << 10},
      {"bytes of shared memory",
       staticSharedBytes + int64_t(grid.dynamicSharedBytes), 0,
       getSharedLimit(chip)}};
  for (const Limit &limit : limits)
    if (limit.value < limit.least || limit.value > limit.most)
      return reportError(formatv(
          "cannot launch kernel '{0}' on {1}: expected {2} to {3} {4}, got {5}",
          grid.name, chip, limit.least, limit.most, limit.what, limit.value));
  return success();
}

/// The code generator calls these, and older C libraries lack them. A double is
/// first rounded to odd, so that the second rounding is the only one to count.
constexpr StringLiteral bfloatConversions = R"(
define bfloat @__truncsfbf2(float %x) {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %bias = add i32 %odd, 32767
  %sum = add i32 %bits, %bias
  %rounded = lshr i32 %sum, 16
  %isNan = fcmp uno float %x, %x
  %wide = select i1 %isNan, i32 32767, i32 %rounded
  %narrow = trunc i32 %wide to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}
define bfloat @__truncdfbf2(double %x) {
  %bits = bitcast double %x to i64
  %lost = and i64 %bits, 536870911
  %carry = add i64 %lost, 536870911
  %sticky = or i64 %bits, %carry
  %kept = and i64 %sticky, -536870912
  %odd = bitcast i64 %kept to double
  %single = fptrunc double %odd to float
  %result = call bfloat @__truncsfbf2(float %single)
  ret bfloat %result
}
)";

namespace {

class Simulation : public Execution {
public:
  LogicalResult load(const Call &call) {
    FailureOr<HostProgram> host = readLaunches(call);
    if (failed(host))
      return failure();
    FailureOr<Plan> planned = planCall(call, *host, maxCudaGrid);
    if (failed(planned) || failed(addLineTables(call.module)))
      return failure();
    plan = std::move(*planned);

    StringRef chip = splitChips(call.target.getChip()).front();
    FailureOr<std::string> text =
        compileNvptx(call.module, *host, chip, NvptxForm::OptimizedIR);
    if (failed(text) || failed(compile(*text, call.module->getContext())) ||
        failed(allocateBuffers()))
      return failure();
    for (PlannedLaunch step : plan.getLaunches()) {
      grids.push_back(makeGrid(step, call.isReversed));
      if (failed(checkLimits(grids.back(),
                             step.getLaunch().getStaticSharedBytes(), chip)))
        return failure();
    }
    return success();
  }

  FailureOr<double> run() override {
    auto start = std::chrono::steady_clock::now();
    for (const Grid &grid : grids)
      if (failed(runGrid(grid)))
        return failure();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                         start)
        .count();
  }

  LogicalResult fetch() override {
    for (auto [planned, buffer] : zip_equal(plan.getBuffers(), buffers))
      std::copy_n(buffer.base, planned.getDestination().size(),
                  planned.getDestination().data());
    return success();
  }

private:
  LogicalResult compile(const std::string &text, mlir::MLIRContext *mlir) {
    auto context = std::make_unique<LLVMContext>();
    SMDiagnostic problem;
    std::unique_ptr<Module> module =
        parseAssemblyString(text + bfloatConversions.str(), problem, *context);
    if (!module)
      return reportError("the simulator cannot read the kernels: " +
                         problem.getMessage());
    FailureOr<StringMap<Kernel>> found = retarget(*module, program, mlir);
    if (failed(found))
      return failure();
    kernels = std::move(*found);
    if (Error error = link(std::move(module), std::move(context)))
      return reportError("the simulator cannot compile the kernels: " +
                         llvm::toString(std::move(error)));
    return success();
  }

  /// Generates code, and finds the kernels' entries and the globals.
  Error link(std::unique_ptr<Module> module,
             std::unique_ptr<LLVMContext> context) {
    orc::ThreadSafeModule owner(std::move(module), std::move(context));
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    auto machine = orc::JITTargetMachineBuilder::detectHost();
    if (!machine)
      return machine.takeError();
    machine->setCodeGenOptLevel(CodeGenOptLevel::Less);
    if (Error error = orc::LLJITBuilder()
                          .setJITTargetMachineBuilder(*machine)
                          .create()
                          .moveInto(jit))
      return error;

    Module &code = *owner.getModuleUnlocked();
    code.setTargetTriple(jit->getTargetTriple());
    code.setDataLayout(jit->getDataLayout());
    std::vector<std::string> symbols;
    for (GlobalVariable &global : code.globals()) {
      if (isShared(global) || global.isDeclaration())
        continue;
      program.globals.push_back(
          {describe(global), nullptr,
           code.getDataLayout().getTypeAllocSize(global.getValueType()),
           global.isConstant()});
      global.setLinkage(GlobalValue::ExternalLinkage);
      global.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
      global.setName("graft.global");
      symbols.push_back(global.getName().str());
    }
    if (Error error = jit->addIRModule(std::move(owner)))
      return error;

    auto lookUp = [&]<typename T>(StringRef symbol, T *&pointer) -> Error {
      Expected<orc::ExecutorAddr> address = jit->lookup(symbol);
      if (!address)
        return address.takeError();
      pointer = address->toPtr<T *>();
      return Error::success();
    };
    for (auto &[name, kernel] : kernels)
      if (Error error = lookUp(getEntryName(name), kernel.entry))
        return error;
    for (auto [symbol, global] : zip_equal(symbols, program.globals))
      if (Error error = lookUp(symbol, global.base))
        return error;
    return Error::success();
  }

  LogicalResult allocateBuffers() {
    for (PlannedBuffer buffer : plan.getBuffers()) {
      FailureOr<char *> base = arena.allocate(buffer.getNumBytes());
      if (failed(base))
        return failure();
      std::memset(*base, poisonByte, buffer.getNumBytes());
      copy(buffer.getContents(), *base);
      buffers.push_back({buffer.getName().str(), *base, buffer.getNumBytes(),
                         buffer.isReadOnly()});
    }
    return success();
  }

  Grid makeGrid(PlannedLaunch step, bool isReversed) {
    Launch launch = step.getLaunch();
    Grid grid{&program,
              &kernels[launch.getName()],
              launch.getName().str(),
              step.getGrid(),
              launch.getBlock(),
              uint64_t(launch.getDynamicSharedBytes()),
              isReversed,
              {},
              {}};
    for (PlannedArgument argument : step.getArguments()) {
      const Region *buffer =
          argument.getBuffer() ? &buffers[*argument.getBuffer()] : nullptr;
      uint64_t bits = buffer ? bit_cast<uint64_t>(buffer->base) : 0;
      StringRef value = argument.getValue().take_front(sizeof bits);
      copy(value, reinterpret_cast<char *>(&bits));
      grid.arguments.push_back(bits);
      grid.buffers.push_back(buffer);
    }
    return grid;
  }

  Plan plan;
  Program program;
  StringMap<Kernel> kernels;
  std::unique_ptr<orc::LLJIT> jit;
  Arena arena;
  std::vector<Region> buffers;
  std::vector<Grid> grids;
};

struct Simulator : Device {
  Loaded load(const Call &call) const override {
    auto execution = std::make_unique<Simulation>();
    if (failed(execution->load(call)))
      return failure();
    return {std::move(execution)};
  }
};

} // namespace

std::unique_ptr<Device> graft::createSimulator() {
  return std::make_unique<Simulator>();
}
