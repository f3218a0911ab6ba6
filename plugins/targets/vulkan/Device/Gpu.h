// A Vulkan device with one queue, reached through a loader that is opened at
// run time. Every failure is reported where it happens.

#ifndef GRAFT_VULKAN_DEVICE_GPU_H
#define GRAFT_VULKAN_DEVICE_GPU_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/LogicalResult.h"

#include <functional>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

/// A function of the API, of the instance that `gpu` has.
#define GRAFT_VK(gpu, name) reinterpret_cast<PFN_##name>((gpu).find(#name))
/// Calls one that gives a VkResult, and returns from the caller if it fails.
#define GRAFT_VK_CHECK(gpu, name, ...)                                         \
  if (llvm::failed(                                                            \
          ::graft::vulkan::check(#name, GRAFT_VK(gpu, name)(__VA_ARGS__))))    \
  return llvm::failure()
/// Declares `handle`, as a new object that lives as long as `gpu`.
#define GRAFT_VK_CREATE(gpu, Object, handle, info)                             \
  Vk##Object handle = VK_NULL_HANDLE;                                          \
  GRAFT_VK_CHECK(gpu, vkCreate##Object, (gpu).device, &(info), nullptr,        \
                 &(handle));                                                   \
  (gpu).own(GRAFT_VK(gpu, vkDestroy##Object), handle)

namespace graft::vulkan {

llvm::LogicalResult check(llvm::StringRef function, VkResult result);

class Gpu {
public:
  Gpu() = default;
  Gpu(const Gpu &) = delete;
  ~Gpu();

  /// Picks the device that GRAFT_VULKAN_DEVICE names, or else the best one.
  llvm::LogicalResult choose();
  /// Takes the names of `Shaders::features` and `Shaders::properties`.
  llvm::LogicalResult open(llvm::ArrayRef<llvm::StringRef> needs);

  /// Makes storage buffers in the device's own memory. Call it once.
  llvm::FailureOr<std::vector<VkBuffer>> allocate(llvm::ArrayRef<size_t> sizes);
  llvm::LogicalResult upload(VkBuffer to, llvm::StringRef bytes);
  llvm::LogicalResult download(VkBuffer from,
                               llvm::MutableArrayRef<char> bytes);

  /// Runs what `record` records, after all earlier work, and waits for it.
  llvm::LogicalResult submit(llvm::function_ref<void()> record);
  /// Orders all that is recorded before it with all that follows.
  void recordBarrier();

  PFN_vkVoidFunction find(const char *name) const {
    return getAddress(instance, name);
  }
  template <typename Destroy, typename Handle>
  void own(Destroy destroy, Handle handle) {
    cleanups.emplace_back([=, this] { destroy(device, handle, nullptr); });
  }

  VkDevice device = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties{};
  bool isLlvmpipe = false;
  /// Zero if the queue has no timestamps.
  uint32_t timestampBits = 0;

private:
  llvm::LogicalResult openLoader();
  llvm::FailureOr<std::vector<VkBuffer>> allocate(llvm::ArrayRef<size_t> sizes,
                                                  VkMemoryPropertyFlags flags,
                                                  void **mapped);

  PFN_vkGetInstanceProcAddr getAddress = nullptr;
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  uint32_t family = 0;
  VkQueue queue = VK_NULL_HANDLE;
  VkBuffer staging = VK_NULL_HANDLE;
  void *staged = nullptr;
  std::vector<std::function<void()>> cleanups;
};

} // namespace graft::vulkan

#endif // GRAFT_VULKAN_DEVICE_GPU_H
