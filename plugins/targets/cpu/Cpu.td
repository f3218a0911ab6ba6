include "graft/Backend.td"

let isText = 1 in {
  def Llvm : Graft_Output<"llvm">;
  def Asm : Graft_Output<"asm">;
}
let hasHeader = 1 in {
  def Object : Graft_Output<"object">;
  def Shared : Graft_Output<"shared">;
}

def : Graft_Target<"cpu", "graft::createCpuBackend"> {
  let summary = "Libraries and objects for CPUs, with a C header";
  let outputs = [Llvm, Object, Shared, Asm];
}

def : Graft_Device<"cpu", "cpu", "graft::createCpuDevice"> {
  let summary = "This machine's CPU";
  let referenceConfig = "reference";
}

def : Graft_Device<"qemu", "cpu", "graft::createQemuDevice"> {
  let summary = "A CPU of any architecture, emulated by qemu-user";
  let referenceConfig = "reference";
}
