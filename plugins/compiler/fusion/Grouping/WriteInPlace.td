include "graft/Op.td"

def WriteInPlaceOp : Graft_EachOp<"graft.structured.write_in_place", "::mlir::scf::ForallOp",
    [Graft_ModifiesTarget]> {
  let summary = "Makes a forall's vector writes go straight to its outputs";
  let description = [{
    Where a `vector.transfer_write` overwrites the whole tile that the forall
    then inserts into an output, the write takes that slice of the output as its
    tensor. Whichever tensor folding had left there, bufferization then needs
    neither a temporary nor a copy. Other tiles stay as they are.
  }];
  let generates = ["tensor", "vector"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f(%v: vector<4xf32>, %other: tensor<4xf32>, %out: tensor<2x4xf32>) -> tensor<2x4xf32> {
      %c0 = arith.constant 0 : index
      %r = scf.forall (%i) in (2) shared_outs(%o = %out) -> tensor<2x4xf32> {
        %tile = vector.transfer_write %v, %other[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<4xf32>
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %tile into %o[%i, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<2x4xf32>
        }
      }
      return %r : tensor<2x4xf32>
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    transform.graft.structured.write_in_place %loop : !op
  }];
}
