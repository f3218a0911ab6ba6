#include "Device/Gpu.h"

#include "graft/Report.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace graft;
using namespace graft::vulkan;

constexpr size_t stagingBytes = 16 << 20;
/// Buffers share allocations of up to this size, since a device may allow few.
constexpr VkDeviceSize allocationBytes = 256 << 20;
constexpr StringLiteral driverAdvice =
    "; install your GPU's driver, or Mesa's lavapipe (mesa-vulkan-drivers) to "
    "run on the CPU";
constexpr StringRef nanAdvice =
    "; --set=preserve_nans=0 does without, and leaves NaNs, infinities and the "
    "signs of zeros to the device";

LogicalResult vulkan::check(StringRef function, VkResult result) {
  if (result >= VK_SUCCESS)
    return success();
  // From -1 down.
  static constexpr StringRef names[] = {"OUT_OF_HOST_MEMORY",
                                        "OUT_OF_DEVICE_MEMORY",
                                        "INITIALIZATION_FAILED",
                                        "DEVICE_LOST",
                                        "MEMORY_MAP_FAILED",
                                        "LAYER_NOT_PRESENT",
                                        "EXTENSION_NOT_PRESENT",
                                        "FEATURE_NOT_PRESENT",
                                        "INCOMPATIBLE_DRIVER",
                                        "TOO_MANY_OBJECTS",
                                        "FORMAT_NOT_SUPPORTED",
                                        "FRAGMENTED_POOL",
                                        "UNKNOWN"};
  std::string name = "VkResult " + std::to_string(result);
  if (result >= VK_ERROR_UNKNOWN)
    name = ("VK_ERROR_" + names[-1 - result]).str();
  else if (result == VK_ERROR_OUT_OF_POOL_MEMORY)
    name = "VK_ERROR_OUT_OF_POOL_MEMORY";
  return reportError(function + " failed with " + name);
}

Gpu::~Gpu() {
  for (const auto &cleanup : llvm::reverse(cleanups))
    cleanup();
}

LogicalResult Gpu::openLoader() {
  std::string why;
  auto loader =
      llvm::sys::DynamicLibrary::getPermanentLibrary("libvulkan.so.1", &why);
  if (loader.isValid())
    getAddress = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
        loader.getAddressOfSymbol("vkGetInstanceProcAddr"));
  if (!getAddress)
    return reportError(
        "there is no Vulkan loader: cannot open libvulkan.so.1 (" + why +
        "); install one, such as Debian's libvulkan1");
  // Mesa's layer for ordering devices complains where there is no desktop.
  setenv("NODEVICE_SELECT", "1", /*replace=*/0);
  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pApplicationName = "graft-run",
                                .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  VkResult result =
      GRAFT_VK(*this, vkCreateInstance)(&info, nullptr, &instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    return reportError("there is no Vulkan driver" + driverAdvice);
  if (result == VK_SUCCESS)
    cleanups.emplace_back(
        [this] { GRAFT_VK(*this, vkDestroyInstance)(instance, nullptr); });
  return check("vkCreateInstance", result);
}

LogicalResult Gpu::choose() {
  if (failed(openLoader()))
    return failure();
  uint32_t count = 0;
  auto enumerate = GRAFT_VK(*this, vkEnumeratePhysicalDevices);
  if (enumerate(instance, &count, nullptr) != VK_SUCCESS || count == 0)
    return reportError("no Vulkan driver has a device" + driverAdvice);
  std::vector<VkPhysicalDevice> all(count);
  GRAFT_VK_CHECK(*this, vkEnumeratePhysicalDevices, instance, &count,
                 all.data());
  all.resize(count);

  std::string wanted =
      llvm::sys::Process::GetEnv("GRAFT_VULKAN_DEVICE").value_or("");
  size_t number = 0;
  bool isNumber = llvm::to_integer(wanted, number, 10) && number < all.size();
  auto getRank = [](const VkPhysicalDeviceProperties &of) {
    static constexpr VkPhysicalDeviceType order[] = {
        VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_CPU};
    return std::pair(of.apiVersion < VK_API_VERSION_1_2,
                     llvm::find(order, of.deviceType));
  };
  std::vector<std::string> names;
  for (auto [position, candidate] : llvm::enumerate(all)) {
    VkPhysicalDeviceProperties its;
    GRAFT_VK(*this, vkGetPhysicalDeviceProperties)(candidate, &its);
    names.push_back(std::to_string(position) + " ('" + its.deviceName + "')");
    bool isWanted =
        isNumber ? position == number
                 : StringRef(its.deviceName).contains_insensitive(wanted);
    if (isWanted && (!physical || getRank(its) < getRank(properties))) {
      physical = candidate;
      properties = its;
    }
  }
  if (!physical)
    return reportError(
        "GRAFT_VULKAN_DEVICE is '" + wanted +
        "'; expected the number, or a part of the name, of one of " +
        llvm::join(names, ", "));
  if (properties.apiVersion < VK_API_VERSION_1_2)
    return reportError("expected a device with Vulkan 1.2; '" +
                       Twine(properties.deviceName) + "' has 1." +
                       Twine(VK_API_VERSION_MINOR(properties.apiVersion)));
  isLlvmpipe = StringRef(properties.deviceName).starts_with("llvmpipe");

  auto getFamilies = GRAFT_VK(*this, vkGetPhysicalDeviceQueueFamilyProperties);
  getFamilies(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  getFamilies(physical, &count, families.data());
  while (family < count &&
         !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT))
    ++family;
  if (family == count)
    return reportError("'" + Twine(properties.deviceName) +
                       "' has no queue for compute shaders");
  timestampBits = families[family].timestampValidBits;
  return success();
}

namespace {
struct Features {
  VkPhysicalDeviceVulkan12Features v12{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features v11{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
      .pNext = &v12};
  VkPhysicalDeviceFeatures2 all{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v11};
  VkPhysicalDeviceFloatControlsProperties limits{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};

  VkBool32 &operator[](StringRef name) {
#define GRAFT_MEMBER(group, member)                                            \
  if (name == #member)                                                         \
  return (group).member
    GRAFT_MEMBER(all.features, robustBufferAccess);
    GRAFT_MEMBER(all.features, shaderFloat64);
    GRAFT_MEMBER(all.features, shaderInt16);
    GRAFT_MEMBER(all.features, shaderInt64);
    GRAFT_MEMBER(v11, storageBuffer16BitAccess);
    GRAFT_MEMBER(v12, storageBuffer8BitAccess);
    GRAFT_MEMBER(v12, shaderInt8);
    GRAFT_MEMBER(limits, shaderSignedZeroInfNanPreserveFloat32);
    GRAFT_MEMBER(limits, shaderSignedZeroInfNanPreserveFloat64);
#undef GRAFT_MEMBER
    llvm_unreachable("a feature that no shader needs");
  }
};
} // namespace

LogicalResult Gpu::open(ArrayRef<StringRef> needs) {
  Features offered, enabled;
  VkPhysicalDeviceProperties2 query{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
      .pNext = &offered.limits};
  GRAFT_VK(*this, vkGetPhysicalDeviceFeatures2)(physical, &offered.all);
  GRAFT_VK(*this, vkGetPhysicalDeviceProperties2)(physical, &query);
  for (StringRef name : needs) {
    if (!offered[name])
      return reportError(
          "the kernels need " + name + ", which '" + properties.deviceName +
          "' lacks" +
          (name.contains("InfNanPreserve") ? nanAdvice : StringRef()));
    enabled[name] = VK_TRUE;
  }
  float priority = 1;
  VkDeviceQueueCreateInfo queues{.sType =
                                     VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                 .queueFamilyIndex = family,
                                 .queueCount = 1,
                                 .pQueuePriorities = &priority};
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .pNext = &enabled.all,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queues};
  GRAFT_VK_CHECK(*this, vkCreateDevice, physical, &info, nullptr, &device);
  cleanups.emplace_back(
      [this] { GRAFT_VK(*this, vkDestroyDevice)(device, nullptr); });
  GRAFT_VK(*this, vkGetDeviceQueue)(device, family, 0, &queue);

  VkCommandPoolCreateInfo poolInfo{
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
      .queueFamilyIndex = family};
  GRAFT_VK_CREATE(*this, CommandPool, pool, poolInfo);
  VkCommandBufferAllocateInfo commandsInfo{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool,
      .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      .commandBufferCount = 1};
  GRAFT_VK_CHECK(*this, vkAllocateCommandBuffers, device, &commandsInfo,
                 &commands);
  FailureOr<std::vector<VkBuffer>> made =
      allocate(stagingBytes,
               VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                   VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
               &staged);
  if (succeeded(made))
    staging = made->front();
  return made;
}

FailureOr<std::vector<VkBuffer>> Gpu::allocate(ArrayRef<size_t> sizes) {
  return allocate(sizes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, nullptr);
}

FailureOr<std::vector<VkBuffer>> Gpu::allocate(ArrayRef<size_t> sizes,
                                               VkMemoryPropertyFlags flags,
                                               void **mapped) {
  std::vector<VkBuffer> buffers;
  std::vector<VkMemoryRequirements> needs;
  for (size_t size : sizes) {
    // Vulkan has no empty buffers.
    VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .size = llvm::alignTo(std::max<size_t>(size, 1), 4),
                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    GRAFT_VK_CREATE(*this, Buffer, buffer, info);
    buffers.push_back(buffer);
    GRAFT_VK(*this, vkGetBufferMemoryRequirements)(device, buffer,
                                                   &needs.emplace_back());
  }
  VkPhysicalDeviceMemoryProperties offered;
  GRAFT_VK(*this, vkGetPhysicalDeviceMemoryProperties)(physical, &offered);
  for (size_t first = 0; first < buffers.size();) {
    // Buffers of one usage take the same types of memory.
    VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO};
    uint32_t &type = info.memoryTypeIndex;
    while (type < offered.memoryTypeCount &&
           !(needs[first].memoryTypeBits >> type & 1 &&
             (offered.memoryTypes[type].propertyFlags & flags) == flags))
      ++type;
    if (type == offered.memoryTypeCount)
      return reportError("'" + Twine(properties.deviceName) +
                         "' has no memory for storage buffers");
    std::vector<VkDeviceSize> offsets;
    for (const VkMemoryRequirements &need : ArrayRef(needs).drop_front(first)) {
      VkDeviceSize offset = llvm::alignTo(info.allocationSize, need.alignment);
      if (offset != 0 && offset + need.size > allocationBytes)
        break;
      offsets.push_back(offset);
      info.allocationSize = offset + need.size;
    }
    VkDeviceMemory memory = VK_NULL_HANDLE;
    GRAFT_VK_CHECK(*this, vkAllocateMemory, device, &info, nullptr, &memory);
    own(GRAFT_VK(*this, vkFreeMemory), memory);
    for (VkDeviceSize offset : offsets)
      GRAFT_VK_CHECK(*this, vkBindBufferMemory, device, buffers[first++],
                     memory, offset);
    if (mapped)
      GRAFT_VK_CHECK(*this, vkMapMemory, device, memory, 0, VK_WHOLE_SIZE, 0,
                     mapped);
  }
  return buffers;
}

LogicalResult Gpu::upload(VkBuffer to, StringRef bytes) {
  for (size_t done = 0; done < bytes.size(); done += stagingBytes) {
    VkBufferCopy part{0, done, std::min(stagingBytes, bytes.size() - done)};
    std::memcpy(staged, bytes.data() + done, part.size);
    if (failed(submit([&] {
          GRAFT_VK(*this, vkCmdCopyBuffer)(commands, staging, to, 1, &part);
        })))
      return failure();
  }
  return success();
}

LogicalResult Gpu::download(VkBuffer from, MutableArrayRef<char> bytes) {
  for (size_t done = 0; done < bytes.size(); done += stagingBytes) {
    VkBufferCopy part{done, 0, std::min(stagingBytes, bytes.size() - done)};
    if (failed(submit([&] {
          GRAFT_VK(*this, vkCmdCopyBuffer)(commands, from, staging, 1, &part);
        })))
      return failure();
    std::memcpy(bytes.data() + done, staged, part.size);
  }
  return success();
}

void Gpu::recordBarrier() {
  VkMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask =
          VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
                       VK_ACCESS_TRANSFER_READ_BIT |
                       VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  GRAFT_VK(*this, vkCmdPipelineBarrier)(commands, stages,
                                        stages | VK_PIPELINE_STAGE_HOST_BIT, 0,
                                        1, &barrier, 0, nullptr, 0, nullptr);
}

LogicalResult Gpu::submit(function_ref<void()> record) {
  VkCommandBufferBeginInfo begin{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  GRAFT_VK_CHECK(*this, vkBeginCommandBuffer, commands, &begin);
  record();
  recordBarrier();
  GRAFT_VK_CHECK(*this, vkEndCommandBuffer, commands);
  VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                    .commandBufferCount = 1,
                    .pCommandBuffers = &commands};
  GRAFT_VK_CHECK(*this, vkQueueSubmit, queue, 1, &info, VK_NULL_HANDLE);
  GRAFT_VK_CHECK(*this, vkQueueWaitIdle, queue);
  return success();
}
