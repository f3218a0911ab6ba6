include "graft/Backend.td"

let hasLaunchDescription = 1 in {
  def Llvm : Graft_Output<"llvm"> { let isText = 1; }
  def Hsaco : Graft_Output<"hsaco">;
}

def : Graft_Target<"rocm", "graft::createRocmBackend"> {
  let summary = "Kernels for AMD GPUs";
  let outputs = [Llvm, Hsaco];
}
