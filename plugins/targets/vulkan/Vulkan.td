include "graft/Backend.td"

def Spirv : Graft_Output<"spirv"> { let hasLaunchDescription = 1; }

def : Graft_Target<"vulkan", "graft::createVulkanBackend"> {
  let summary = "Compute shaders in SPIR-V";
  let outputs = [Spirv];
}

def : Graft_Device<"vulkan", "vulkan", "graft::createVulkanDevice"> {
  let summary = "A device of Vulkan's loader";
}
