// A libvulkan.so.1 in front of the real one, which is at LOADER. Its devices
// have the least that Vulkan allows of the limits that Graft keeps to, and do
// not promise to preserve NaNs.

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

static PFN_vkGetPhysicalDeviceProperties getProperties;
static PFN_vkGetPhysicalDeviceProperties2 getProperties2;

static void getLeastLimits(VkPhysicalDevice device,
                           VkPhysicalDeviceProperties *properties) {
  getProperties(device, properties);
  VkPhysicalDeviceLimits *limits = &properties->limits;
  limits->maxPushConstantsSize = 128;
  limits->maxComputeSharedMemorySize = 16384;
  limits->maxComputeWorkGroupInvocations = 128;
  for (int axis = 0; axis < 3; ++axis) {
    limits->maxComputeWorkGroupCount[axis] = 65535;
    limits->maxComputeWorkGroupSize[axis] = axis == 2 ? 64 : 128;
  }
}

static void getLeastControls(VkPhysicalDevice device,
                             VkPhysicalDeviceProperties2 *properties) {
  getProperties2(device, properties);
  VkPhysicalDeviceFloatControlsProperties *controls = properties->pNext;
  if (controls &&
      controls->sType ==
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES)
    controls->shaderSignedZeroInfNanPreserveFloat32 =
        controls->shaderSignedZeroInfNanPreserveFloat64 = VK_FALSE;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                         const char *name) {
  PFN_vkGetInstanceProcAddr find = (PFN_vkGetInstanceProcAddr)dlsym(
      dlopen(LOADER, RTLD_NOW | RTLD_DEEPBIND), "vkGetInstanceProcAddr");
  PFN_vkVoidFunction real = find(instance, name);
  if (!strcmp(name, "vkGetPhysicalDeviceProperties")) {
    getProperties = (PFN_vkGetPhysicalDeviceProperties)real;
    return (PFN_vkVoidFunction)getLeastLimits;
  }
  if (!strcmp(name, "vkGetPhysicalDeviceProperties2")) {
    getProperties2 = (PFN_vkGetPhysicalDeviceProperties2)real;
    return (PFN_vkVoidFunction)getLeastControls;
  }
  return real;
}
