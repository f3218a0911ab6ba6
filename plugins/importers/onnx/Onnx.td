include "graft/Backend.td"

def : Graft_Importer<"onnx", "graft::createOnnxImporter"> {
  let summary = "ONNX models, as Linalg on tensors";
}
