graft_bundle_plugin(GraftVulkan graft-vulkan PROVIDES Vulkan.td)

# Only the headers: the loader is opened when a run asks for it. The members of
# Vulkan's structures that an initializer leaves out are meant to be zero.
find_path(GRAFT_VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED)
set_source_files_properties(Device/Gpu.cpp Device/VulkanDevice.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${GRAFT_VULKAN_HEADERS}
                            COMPILE_OPTIONS -Wno-missing-field-initializers)
