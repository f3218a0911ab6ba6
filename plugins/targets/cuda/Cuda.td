include "graft/Backend.td"

let hasLaunchDescription = 1 in {
  def Llvm : Graft_Output<"llvm"> { let isText = 1; }
  def Ptx : Graft_Output<"ptx"> { let isText = 1; }
  def Cubin : Graft_Output<"cubin">;
  def Fatbin : Graft_Output<"fatbin">;
  def Object : Graft_Output<"object"> { let hasHeader = 1; }
  def Shared : Graft_Output<"shared"> { let hasHeader = 1; }
}

def : Graft_Target<"cuda", "graft::createCudaBackend"> {
  let summary = "Kernels for NVIDIA GPUs, alone or in a library that launches them";
  let outputs = [Llvm, Ptx, Cubin, Fatbin, Object, Shared];
}

def : Graft_Device<"cuda", "cuda", "graft::createCudaDevice"> {
  let summary = "An NVIDIA GPU, through its driver";
}

def : Graft_Device<"sim", "cuda", "graft::createSimulator"> {
  let summary = "A simulator of NVIDIA GPUs, which checks each access";
  let hasTwoOrders = 1;
  let referenceConfig = "reference-cuda";
  let referenceDialect = "gpu";
}
