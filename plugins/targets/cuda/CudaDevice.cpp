// Runs a call on an NVIDIA GPU, through the runtime that emitted libraries
// hold.

#include "Cuda.h.inc"
#include "HostCode.h"
#include "Images.h"
#include "Nvptx.h"
#include "Runtime/Runtime.h"
#include "graft/Backend/Plan.h"

using namespace mlir;
using namespace graft;

/// Says which chip to compile for, if the GPU is of another.
static std::string adviseOnChip(StringRef chip) {
  int device = 0, major = 0, minor = 0;
  if (GRAFT_CUDA_TRY(cuDeviceGet, &device, 0) ||
      GRAFT_CUDA_TRY(cuDeviceGetAttribute, &major, CudaMajorAttribute,
                     device) ||
      GRAFT_CUDA_TRY(cuDeviceGetAttribute, &minor, CudaMinorAttribute, device))
    return "";
  std::string actual = "sm_" + std::to_string(major * 10 + minor);
  if (llvm::is_contained(splitChips(chip), actual))
    return "; the driver may be older than this code needs";
  return "; the code is for " + chip.str() + " and the GPU is " + actual +
         ", so try --set=chip=" + actual;
}

namespace {

class CudaExecution : public Execution {
public:
  ~CudaExecution() override {
    for (void *event : events)
      if (event)
        GRAFT_CUDA(&error, cuEventDestroy_v2, event);
    for (auto [pointer, destination] : buffers)
      GRAFT_CUDA(&error, cuMemFree_v2, pointer);
    if (void *popped = nullptr; isPushed)
      GRAFT_CUDA(&error, cuCtxPopCurrent_v2, &popped);
  }

  LogicalResult load(const Call &call) {
    chip = call.target.getChip();
    if (int status = graftCudaEnter(&isPushed, &error))
      return report(status);
    FailureOr<HostProgram> host = readLaunches(call);
    if (failed(host))
      return failure();
    FailureOr<KernelDeclarations> declared =
        KernelDeclarations::read(call.module);
    if (failed(declared))
      return failure();
    FailureOr<DriverImages> images = compileForDriver(call.module, *host, chip);
    if (failed(images))
      return failure();
    // The plan words what the runtime would only give a status for.
    FailureOr<Plan> plan = planCall(call, *host, maxCudaGrid);
    if (failed(plan))
      return failure();
    weights = Weights::collect(*host);
    table = weights.getAddresses();
    program = encodeCudaProgram(*host, *declared, weights, images->binary,
                                images->ptx);
    inputs = plan->getInputs();
    return upload(*plan, host->getFunctions().front().getOperands().take_front(
                             call.operands.size()));
  }

  FailureOr<double> run() override {
    auto [start, end] = events;
    if (!GRAFT_CUDA(&error, cuEventRecord, start, nullptr))
      return report();
    if (int status = graftCudaCall(program.data(), table.data(), &modules, 0,
                                   inputs.data(), nullptr, &error))
      return report(status);
    float milliseconds = 0;
    if (!GRAFT_CUDA(&error, cuEventRecord, end, nullptr) ||
        !GRAFT_CUDA(&error, cuEventSynchronize, end) ||
        !GRAFT_CUDA(&error, cuEventElapsedTime, &milliseconds, start, end))
      return report();
    return milliseconds / 1e3;
  }

  LogicalResult fetch() override {
    for (auto [pointer, destination] : buffers)
      if (!destination.empty() &&
          !GRAFT_CUDA(&error, cuMemcpyDtoH_v2, destination.data(), pointer,
                      destination.size()))
        return report();
    return success();
  }

  FailureOr<std::string> getGpuName() {
    if (int status = graftCudaEnter(&isPushed, &error))
      return report(status);
    int device = 0;
    std::array<char, 256> name{};
    if (!GRAFT_CUDA(&error, cuDeviceGet, &device, 0) ||
        !GRAFT_CUDA(&error, cuDeviceGetName, name.data(), name.size() - 1,
                    device))
      return report();
    return std::string(name.data());
  }

private:
  /// The buffers of the caller's operands are the first of the plan's.
  LogicalResult upload(const Plan &plan, OpaqueRange<Operand> operands) {
    auto next = plan.getBuffers().begin();
    for (Operand operand : operands) {
      if (!operand.isBuffer())
        continue;
      PlannedBuffer buffer = *next++;
      uint64_t pointer = 0;
      if (buffer.getNumBytes() == 0)
        continue;
      if (!GRAFT_CUDA(&error, cuMemAlloc_v2, &pointer, buffer.getNumBytes()))
        return report();
      buffers.emplace_back(pointer, buffer.getDestination());
      inputs[operand.getInput()] = static_cast<int64_t>(pointer);
      if (!buffer.getContents().empty() &&
          !GRAFT_CUDA(&error, cuMemcpyHtoD_v2, pointer,
                      buffer.getContents().data(), buffer.getNumBytes()))
        return report();
    }
    for (void *&event : events)
      if (!GRAFT_CUDA(&error, cuEventCreate, &event, 0))
        return report();
    return success();
  }

  LogicalResult report(int status = CudaStatusDeviceError) const {
    std::string message = getMeaning(static_cast<Status>(status)).str();
    if (error.code) {
      const char *name = nullptr, *meaning = nullptr;
      std::ignore = GRAFT_CUDA_TRY(cuGetErrorName, error.code, &name);
      std::ignore = GRAFT_CUDA_TRY(cuGetErrorString, error.code, &meaning);
      message = StringRef(error.function).split("_v2").first.str() +
                " failed with " +
                (name ? name : "error " + std::to_string(error.code));
      if (meaning)
        message += std::string(": ") + meaning;
    }
    if (!graftCudaDriver)
      message = "there is no NVIDIA driver: cannot open libcuda.so.1";
    if (status == CudaStatusNoDriver)
      message += "; --device=sim runs the kernels on the CPU";
    if (llvm::is_contained(
            {CudaNoBinaryForGpu, CudaInvalidPtx, CudaUnsupportedPtxVersion},
            error.code))
      message += adviseOnChip(chip);
    return reportError(message);
  }

  std::string chip, program;
  Weights weights;
  std::vector<const char *> table;
  std::vector<int64_t> inputs;
  CudaModule *modules = nullptr;
  CudaError error{0, nullptr};
  bool isPushed = false;
  /// Each with where `fetch` puts it.
  std::vector<std::pair<uint64_t, MutableArrayRef<char>>> buffers;
  std::array<void *, 2> events{};
};

struct CudaDevice : Device {
  Loaded load(const Call &call) const override {
    auto execution = std::make_unique<CudaExecution>();
    if (failed(execution->load(call)))
      return failure();
    return {std::move(execution)};
  }

  FailureOr<std::string> getHardwareName() const override {
    return CudaExecution().getGpuName();
  }
};

} // namespace

std::unique_ptr<Device> graft::createCudaDevice() {
  return std::make_unique<CudaDevice>();
}
