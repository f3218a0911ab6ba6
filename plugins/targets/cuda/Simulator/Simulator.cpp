// The device `sim`: runs the PTX of a call's kernels on this CPU.

#include "Cuda.h.inc"
#include "Nvptx.h"
#include "Simulator/Program.h"
#include "Simulator/TensorMap.h"
#include "TensorMaps.h"
#include "graft/Backend/Plan.h"
#include "graft/Report.h"

#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

#include <chrono>

using namespace llvm;
using namespace graft;
using namespace graft::sim;

/// Makes the payload's locations reach the PTX, as `.loc` directives.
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

static Expected<TensorMap> encode(const CudaTensorMap &map,
                                  const Region &buffer) {
  SmallVector<uint64_t> extents,
      strides(map.strides, map.strides + map.rank - 1);
  for (int64_t dimension : seq(map.rank))
    extents.push_back(getCudaExtent(&map, dimension, buffer.size));
  return TensorMap::encode(
      buffer.start + map.offset, /*elementBytes=*/2, extents, strides,
      SmallVector<uint32_t>(map.box, map.box + map.rank), map.swizzleBytes);
}

namespace {

class Simulation : public Execution {
public:
  LogicalResult load(const Call &call) {
    context = call.module->getContext();
    FailureOr<HostProgram> host = readLaunches(call);
    if (failed(host))
      return failure();
    FailureOr<Plan> planned = planCall(call, *host, maxCudaGrid);
    if (failed(planned))
      return failure();
    FailureOr<KernelDeclarations> declared =
        KernelDeclarations::read(call.module);
    if (failed(declared) || failed(addLineTables(call.module)))
      return failure();
    plan = std::move(*planned);

    FailureOr<std::string> ptx = compileNvptx(
        call.module, *host, splitChips(call.target.getChip()).front(),
        NvptxForm::LocatedPtx);
    if (failed(ptx) ||
        failed(report(GlobalMemory::create().moveInto(memory))) ||
        failed(report(
            Program::load(std::move(*ptx), *memory).moveInto(program))) ||
        failed(report(allocateBuffers())))
      return failure();
    for (PlannedLaunch step : plan.getLaunches())
      if (failed(report(addLaunch(step, *declared, call.isReversed))))
        return failure();
    return success();
  }

  FailureOr<double> run() override {
    auto start = std::chrono::steady_clock::now();
    for (const auto &[grid, arguments] : launches)
      if (failed(report(program->launch(grid, arguments))))
        return failure();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                         start)
        .count();
  }

  LogicalResult fetch() override {
    for (auto [planned, buffer] : zip_equal(plan.getBuffers(), buffers))
      std::copy_n(buffer.data, planned.getDestination().size(),
                  planned.getDestination().data());
    return success();
  }

private:
  LogicalResult report(Error error) const {
    if (!error)
      return success();
    handleAllErrors(
        std::move(error),
        [&](const Fault &fault) {
          if (fault.file.empty())
            std::ignore = reportError(fault.message());
          else
            mlir::emitError(mlir::FileLineColLoc::get(context, fault.file,
                                                      fault.line, fault.column),
                            fault.text);
        },
        [](const ErrorInfoBase &other) {
          std::ignore = reportError(other.message());
        });
    return failure();
  }

  Error allocateBuffers() {
    for (PlannedBuffer buffer : plan.getBuffers()) {
      Expected<Region &> region = memory->allocate(
          buffer.getName(), buffer.getNumBytes(), buffer.isReadOnly());
      if (!region)
        return region.takeError();
      copy(buffer.getContents(), region->data);
      buffers.push_back(*region);
    }
    return Error::success();
  }

  Error addLaunch(PlannedLaunch step, const KernelDeclarations &declared,
                  bool isReversed) {
    Launch launch = step.getLaunch();
    auto &[grid, arguments] = launches.emplace_back();
    grid = {memory.get(),
            program->findKernel(launch.getName()),
            step.getGrid(),
            launch.getBlock(),
            uint64_t(launch.getDynamicSharedBytes()),
            isReversed};
    if (!grid.kernel)
      return createStringError("the PTX has no kernel named '" +
                               launch.getName() + "'");
    for (PlannedArgument argument : step.getArguments()) {
      std::optional<size_t> buffer = argument.getBuffer();
      arguments.emplace_back(
          buffer ? StringRef(reinterpret_cast<char *>(&buffers[*buffer].start),
                             sizeof(uint64_t))
                 : argument.getValue());
    }
    for (const CudaTensorMap &map : declared.getTensorMaps(launch)) {
      Expected<TensorMap> encoded =
          encode(map, buffers[*step.getArguments()[map.argument].getBuffer()]);
      if (!encoded)
        return encoded.takeError();
      arguments.emplace_back(reinterpret_cast<char *>(&*encoded),
                             sizeof *encoded);
    }
    return program->check(grid);
  }

  mlir::MLIRContext *context = nullptr;
  Plan plan;
  std::unique_ptr<GlobalMemory> memory;
  std::unique_ptr<Program> program;
  std::vector<Region> buffers;
  std::vector<std::pair<Grid, std::vector<std::string>>> launches;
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
