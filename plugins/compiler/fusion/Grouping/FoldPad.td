include "graft/Op.td"

def FoldPadOp : Graft_EachOp<"graft.structured.fold_pad_into_reads", "::mlir::tensor::PadOp",
    [Graft_ConsumesTarget]> {
  let summary = "Lets vector reads do the work of a tensor.pad";
  let description = [{
    Each `vector.transfer_read` of the pad reads the pad's source instead, and
    gives the padding value past its end. Only the padded dimensions lose their
    `in_bounds` mark. The pad is erased, so no padded copy is ever made.
  }];
  let refuses = [
    "low padding, and a padding value that depends on the position.",
    "a user that is not an unmasked `vector.transfer_read`, in bounds.",
    "a read whose vector does not span a padded dimension."];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let hasCheck = 1;
  let examplePayload = [{
    func.func @f(%a: tensor<5xf32>, %i: index, %zero: f32) -> vector<4xf32> {
      %p = tensor.pad %a low[0] high[3] {
      ^bb0(%j: index):
        tensor.yield %zero : f32
      } : tensor<5xf32> to tensor<8xf32>
      %v = vector.transfer_read %p[%i], %zero {in_bounds = [true]} : tensor<8xf32>, vector<4xf32>
      return %v : vector<4xf32>
    }
  }];
  let exampleSteps = [{
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.graft.structured.fold_pad_into_reads %pad : !op
  }];
}
