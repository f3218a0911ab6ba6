// Runs a call through Vulkan.

#include "Device/Gpu.h"
#include "Legalize/Legalize.h"
#include "Shaders.h"
#include "Vulkan.h.inc"
#include "graft/Backend/Plan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>

using namespace mlir;
using namespace graft;
using namespace graft::vulkan;

/// A driver reads all of a module for each pipeline, so one module for all
/// kernels would take quadratic time.
constexpr size_t kernelsPerModule = 16;
/// From one step's words for `watchLoops` to the next: an offset that every
/// device can bind.
constexpr size_t watchBytes = 256;

/// Makes the innermost loops of `kernel` go round less often. Fails if there is
/// none, or if the code would grow beyond what llvmpipe compiles in seconds.
static LogicalResult unrollInnermostLoops(Operation *kernel) {
  constexpr int64_t maxFactor = 16, maxOps = 20000;
  SmallVector<scf::ForOp> loops;
  DenseSet<Operation *> outer;
  int64_t ops = 0;
  kernel->walk([&](scf::ForOp loop) {
    outer.insert(loop->getParentOfType<scf::ForOp>());
    if (outer.contains(loop) || loop.getUnsignedCmp())
      return;
    loops.push_back(loop);
    loop.walk([&](Operation *) { ++ops; });
  });
  int64_t factor = std::min(maxFactor, maxOps / std::max<int64_t>(ops, 1));
  bool hasChanged = false;
  for (scf::ForOp loop : loops) {
    std::optional<APInt> trips = loop.getStaticTripCount();
    int64_t times = trips ? trips->getLimitedValue(factor) : factor;
    if (factor < 2 || times == 0)
      continue;
    // Unrolling takes it that the bounds are in order.
    if (OpBuilder builder(loop); !trips)
      loop.setUpperBound(arith::MaxSIOp::create(
          builder, loop.getLoc(), loop.getLowerBound(), loop.getUpperBound()));
    hasChanged |= succeeded(loopUnrollByFactor(loop, times));
  }
  return success(hasChanged);
}

namespace {

class VulkanExecution : public Execution {
public:
  LogicalResult load(const Call &call) {
    module = call.module;
    FailureOr<ShaderOptions> asked = ShaderOptions::read(call.target);
    FailureOr<std::vector<Assertion>> numbered = legalizeKernels(module);
    if (failed(asked) || failed(numbered))
      return failure();
    assertions = std::move(*numbered);
    FailureOr<HostProgram> host = readLaunches(call);
    if (failed(host) || failed(gpu.choose()))
      return failure();
    launches = host->getLaunches();
    options = *asked;
    options.watchLoops = gpu.isLlvmpipe;
    if (failed(compile()))
      return failure();
    // Shaders count on this. checkLimits knows what the driver allows.
    FailureOr<Plan> planned =
        planCall(call, *host, {INT32_MAX, INT32_MAX, INT32_MAX});
    if (failed(planned))
      return failure();
    plan = std::move(*planned);

    std::vector<StringRef> needs;
    for (const Shaders &part : parts) {
      llvm::append_range(needs, part.features);
      llvm::append_range(needs, part.properties);
    }
    // Unrolling may widen a kernel's indices.
    if (gpu.isLlvmpipe)
      needs.emplace_back("shaderInt64");
    if (failed(checkLimits()) || failed(gpu.open(needs)))
      return failure();
    SmallVector<size_t> sizes;
    for (PlannedBuffer buffer : plan.getBuffers())
      sizes.push_back(buffer.getNumBytes());
    sizes.push_back(plan.getLaunches().size() * watchBytes);
    FailureOr<std::vector<VkBuffer>> made = gpu.allocate(sizes);
    if (failed(made))
      return failure();
    buffers = std::move(*made);
    VkQueryPoolCreateInfo info{.sType =
                                   VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                               .queryType = VK_QUERY_TYPE_TIMESTAMP,
                               .queryCount = 2};
    GRAFT_VK_CREATE(gpu, QueryPool, pool, info);
    timestamps = pool;
    return prepare();
  }

  FailureOr<double> run() override {
    // Each round of unrolling divides the iterations by up to 16.
    for (int round = 0;; ++round) {
      FailureOr<double> seconds = dispatch();
      std::string watches(
          gpu.isLlvmpipe ? plan.getLaunches().size() * watchBytes : 0, 0);
      if (failed(seconds) ||
          failed(
              gpu.download(buffers.back(), {watches.data(), watches.size()})))
        return failure();
      DenseSet<Operation *> cut;
      for (size_t step = 0; step < watches.size() / watchBytes; ++step) {
        Operation *kernel = symbols.lookupSymbolIn(
            module, plan.getLaunches()[step].getLaunch().getSymbol());
        if (watches[step * watchBytes + 4] && cut.insert(kernel).second &&
            (round == 6 || failed(unrollInnermostLoops(kernel))))
          return emitError(kernel->getLoc(),
                           "a thread of this kernel needs more than the 65535 "
                           "iterations at which llvmpipe cuts loops short, "
                           "even when they are "
                           "unrolled; run it on a GPU, or with --config=cpu");
      }
      if (cut.empty() && failed(checkStatus()))
        return failure();
      if (cut.empty())
        return seconds;
      if (failed(compile()) || failed(prepare()))
        return failure();
    }
  }

  LogicalResult fetch() override {
    for (auto [buffer, handle] : llvm::zip(plan.getBuffers(), buffers))
      if (failed(gpu.download(handle, buffer.getDestination())))
        return failure();
    return success();
  }

private:
  /// One step of the plan, ready to be recorded.
  struct Pipeline {
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkDescriptorSet bindings;
    std::string pushConstants;
  };

  LogicalResult compile() {
    parts.clear();
    std::vector<std::vector<Launch>> groups;
    for (Launch launch : launches) {
      size_t part = partOfKernel
                        .try_emplace(launch.getSymbol(),
                                     partOfKernel.size() / kernelsPerModule)
                        .first->second;
      groups.resize(std::max(groups.size(), part + 1));
      groups[part].push_back(launch);
    }
    for (ArrayRef<Launch> some : groups) {
      FailureOr<Shaders> part = compileShaders(symbols, module, some, options);
      if (failed(part))
        return failure();
      parts.push_back(std::move(*part));
    }
    return success();
  }

  size_t getPart(PlannedLaunch step) const {
    return partOfKernel.at(step.getLaunch().getSymbol());
  }
  const Interface &getInterface(PlannedLaunch step) const {
    return parts[getPart(step)].interfaces.at(step.getLaunch());
  }

  /// Reports the assertion that has failed, if one has.
  LogicalResult checkStatus() {
    auto steps = plan.getLaunches();
    auto step = llvm::find_if(steps, [&](PlannedLaunch each) {
      return getInterface(each).hasStatus;
    });
    if (step == steps.end())
      return success();
    uint32_t number = 0;
    if (failed(
            gpu.download(buffers[*(*step).getArguments().back().getBuffer()],
                         {reinterpret_cast<char *>(&number), sizeof number})))
      return failure();
    if (number == 0)
      return success();
    const Assertion &assertion = assertions[number - 1];
    return emitError(assertion.location, "assertion failed: ")
           << assertion.message;
  }

  LogicalResult checkLimits() {
    const VkPhysicalDeviceLimits &limits = gpu.properties.limits;
    for (PlannedLaunch step : plan.getLaunches()) {
      Launch launch = step.getLaunch();
      const Interface &interface = getInterface(step);
      size_t largest = 0;
      for (PlannedArgument argument : step.getArguments())
        if (argument.getBuffer())
          largest = std::max(
              largest, plan.getBuffers()[*argument.getBuffer()].getNumBytes());
      SmallVector<std::tuple<uint64_t, StringRef, uint64_t>> needs;
#define GRAFT_NEED(amount, limit)                                              \
  needs.emplace_back(amount, #limit, limits.limit)
      GRAFT_NEED(llvm::product_of(launch.getBlock()),
                 maxComputeWorkGroupInvocations);
      for (int axis = 0; axis < 3; ++axis) {
        needs.emplace_back(launch.getBlock()[axis], "maxComputeWorkGroupSize",
                           limits.maxComputeWorkGroupSize[axis]);
        needs.emplace_back(step.getGrid()[axis], "maxComputeWorkGroupCount",
                           limits.maxComputeWorkGroupCount[axis]);
      }
      GRAFT_NEED(launch.getStaticSharedBytes(), maxComputeSharedMemorySize);
      GRAFT_NEED(interface.numBindings + interface.isWatched,
                 maxPerStageDescriptorStorageBuffers);
      GRAFT_NEED(interface.pushConstantBytes, maxPushConstantsSize);
      GRAFT_NEED(largest, maxStorageBufferRange);
#undef GRAFT_NEED
      for (auto [amount, name, limit] : needs)
        if (amount > limit)
          return emitError(
              symbols.lookupSymbolIn(module, launch.getSymbol())->getLoc(),
              llvm::formatv("this kernel needs a {0} of {1}, and '{2}' has {3}",
                            name, amount, gpu.properties.deviceName, limit));
    }
    return success();
  }

  /// Makes the pipelines, and gives the buffers their first contents.
  LogicalResult prepare() {
    std::vector<VkShaderModule> shaders;
    for (const Shaders &part : parts) {
      VkShaderModuleCreateInfo info{
          .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
          .codeSize = part.code.size(),
          .pCode = reinterpret_cast<const uint32_t *>(part.code.data())};
      GRAFT_VK_CREATE(gpu, ShaderModule, shader, info);
      shaders.push_back(shader);
    }
    pipelines.clear();
    std::string watches;
    for (PlannedLaunch step : plan.getLaunches()) {
      if (failed(addPipeline(step, shaders[getPart(step)])))
        return failure();
      watches.append(1, 2).append(watchBytes - 1, 0);
    }
    for (auto [buffer, handle] : llvm::zip(plan.getBuffers(), buffers))
      if (failed(gpu.upload(handle, buffer.getContents())))
        return failure();
    return gpu.upload(buffers.back(), watches);
  }

  LogicalResult addPipeline(PlannedLaunch step, VkShaderModule shader) {
    const Interface &interface = getInterface(step);
    std::string pushConstants(interface.pushConstantBytes, 0);
    std::vector<VkDescriptorBufferInfo> bound;
    for (auto [argument, place] :
         llvm::zip(step.getArguments(), interface.places)) {
      if (argument.getBuffer())
        bound.push_back({buffers[*argument.getBuffer()], 0, VK_WHOLE_SIZE});
      else
        llvm::copy(argument.getValue(), &pushConstants[place]);
    }
    if (interface.isWatched)
      bound.push_back(
          {buffers.back(), pipelines.size() * watchBytes, watchBytes});
    uint32_t count = bound.size();
    constexpr VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (uint32_t binding : llvm::seq(count))
      bindings.push_back(
          {binding, storage, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
    VkDescriptorSetLayoutCreateInfo setInfo{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = count,
        .pBindings = bindings.data()};
    GRAFT_VK_CREATE(gpu, DescriptorSetLayout, setLayout, setInfo);
    VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                              interface.pushConstantBytes};
    VkPipelineLayoutCreateInfo layoutInfo{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &setLayout,
        .pushConstantRangeCount = range.size != 0,
        .pPushConstantRanges = &range};
    GRAFT_VK_CREATE(gpu, PipelineLayout, layout, layoutInfo);
    std::string name = step.getLaunch().getName().str();
    VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = shader,
                  .pName = name.c_str()},
        .layout = layout};
    VkPipeline &pipeline = compiled[{shader, name}];
    if (!pipeline) {
      GRAFT_VK_CHECK(gpu, vkCreateComputePipelines, gpu.device, VK_NULL_HANDLE,
                     1, &info, nullptr, &pipeline);
      gpu.own(GRAFT_VK(gpu, vkDestroyPipeline), pipeline);
    }

    VkDescriptorPoolSize room{storage, std::max(count, 1U)};
    VkDescriptorPoolCreateInfo poolInfo{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1,
        .poolSizeCount = 1,
        .pPoolSizes = &room};
    GRAFT_VK_CREATE(gpu, DescriptorPool, pool, poolInfo);
    VkDescriptorSetAllocateInfo request{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &setLayout};
    VkDescriptorSet set = VK_NULL_HANDLE;
    GRAFT_VK_CHECK(gpu, vkAllocateDescriptorSets, gpu.device, &request, &set);
    for (uint32_t binding : llvm::seq(count)) {
      VkWriteDescriptorSet write{.sType =
                                     VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                 .dstSet = set,
                                 .dstBinding = binding,
                                 .descriptorCount = 1,
                                 .descriptorType = storage,
                                 .pBufferInfo = &bound[binding]};
      GRAFT_VK(gpu, vkUpdateDescriptorSets)(gpu.device, 1, &write, 0, nullptr);
    }
    pipelines.push_back({layout, pipeline, set, std::move(pushConstants)});
    return success();
  }

  void record(PlannedLaunch step, const Pipeline &ready) {
    constexpr VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
    GRAFT_VK(gpu, vkCmdBindPipeline)(gpu.commands, compute, ready.pipeline);
    GRAFT_VK(gpu, vkCmdBindDescriptorSets)(gpu.commands, compute, ready.layout,
                                           0, 1, &ready.bindings, 0, nullptr);
    if (!ready.pushConstants.empty())
      GRAFT_VK(gpu, vkCmdPushConstants)(
          gpu.commands, ready.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
          ready.pushConstants.size(), ready.pushConstants.data());
    auto [x, y, z] = step.getGrid();
    GRAFT_VK(gpu, vkCmdDispatch)(gpu.commands, x, y, z);
    gpu.recordBarrier();
  }

  /// Runs every step, and gives the seconds that they took.
  FailureOr<double> dispatch() {
    auto stamp = [&](uint32_t query) {
      if (gpu.timestampBits)
        GRAFT_VK(gpu, vkCmdWriteTimestamp)(gpu.commands,
                                           VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                           timestamps, query);
    };
    auto start = std::chrono::steady_clock::now();
    if (failed(gpu.submit([&] {
          GRAFT_VK(gpu, vkCmdResetQueryPool)(gpu.commands, timestamps, 0, 2);
          stamp(0);
          for (auto [step, ready] : llvm::zip(plan.getLaunches(), pipelines))
            record(step, ready);
          stamp(1);
        })))
      return failure();
    if (!gpu.timestampBits)
      return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                           start)
          .count();
    uint64_t ticks[2] = {};
    GRAFT_VK_CHECK(gpu, vkGetQueryPoolResults, gpu.device, timestamps, 0, 2,
                   sizeof ticks, ticks, sizeof ticks[0],
                   VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    return static_cast<double>((ticks[1] - ticks[0]) &
                               llvm::maxUIntN(gpu.timestampBits)) *
           gpu.properties.limits.timestampPeriod / 1e9;
  }

  ModuleOp module;
  SymbolTableCollection symbols;
  ShaderOptions options;
  std::vector<Assertion> assertions;
  /// The plan keeps them alive.
  std::vector<Launch> launches;
  std::vector<Shaders> parts;
  DenseMap<Attribute, size_t> partOfKernel;
  /// The pipeline of each entry point.
  std::map<std::pair<VkShaderModule, std::string>, VkPipeline> compiled;
  Plan plan;
  Gpu gpu;
  /// Those of the plan, and then the one for `watchLoops`.
  std::vector<VkBuffer> buffers;
  std::vector<Pipeline> pipelines;
  VkQueryPool timestamps = VK_NULL_HANDLE;
};

struct VulkanDevice : Device {
  Loaded load(const Call &call) const override {
    auto execution = std::make_unique<VulkanExecution>();
    if (failed(execution->load(call)))
      return failure();
    return {std::move(execution)};
  }

  FailureOr<std::string> getHardwareName() const override {
    vulkan::Gpu gpu;
    if (failed(gpu.choose()))
      return failure();
    return std::string(gpu.properties.deviceName);
  }
};

} // namespace

std::unique_ptr<Device> graft::createVulkanDevice() {
  return std::make_unique<VulkanDevice>();
}
