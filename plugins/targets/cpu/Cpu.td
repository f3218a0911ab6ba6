include "graft/Backend.td"

def Llvm : Graft_Output<"llvm"> { let isText = 1; }
let hasHeader = 1 in {
  def Object : Graft_Output<"object">;
  def Shared : Graft_Output<"shared">;
}

def : Graft_Target<"cpu", "graft::createCpuBackend"> {
  let summary = "Libraries and objects for CPUs, with a C header";
  let outputs = [Llvm, Object, Shared];
}

def : Graft_Device<"cpu", "cpu", "graft::createCpuDevice"> {
  let summary = "This machine's CPU";
  let referenceConfig = "reference";
}
