// Where the elements of temporaries lie.

include "graft/Op.td"

class LayoutOp<string name>
    : Graft_EachOp<"graft.kernel." # name, "::mlir::func::FuncOp", [Graft_ConsumesTarget]> {
  let generates = ["arith", "linalg", "memref"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$function);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %done = transform.graft.kernel.}] # name # [{ %f : (!op) -> !op
  }];
}

def MoveChannelsLastOp : LayoutOp<"move_channels_last"> {
  let summary = "Gives the temporaries of a chain of convolutions their channels last";
  let description = [{
    Takes a function on buffers. A contraction with a constant filter, whose
    result has at least 8 channels before its pixels, gets a temporary with the
    channels after them. So do the pads, pools, depthwise convolutions,
    concatenations and elementwise ops that follow it. The filter is then the
    right factor, which `kernel.pack_constants` takes, and no window is gathered.

    Arguments keep their layout, and so does a temporary that is reshaped across
    its channels or goes to an unknown op. A contraction that ends in such a
    buffer keeps its own layout too, unless transposing its result costs less.
  }];
  let examplePayload = [{
    memref.global "private" constant @w : memref<8x2x1xf32> = dense<1.0>
    func.func @f(%x: memref<1x2x3xf32>, %y: memref<1x8x3xf32>) {
      %w = memref.get_global @w : memref<8x2x1xf32>
      %t = memref.alloc() : memref<1x8x3xf32>
      linalg.copy ins(%y : memref<1x8x3xf32>) outs(%t : memref<1x8x3xf32>)
      linalg.conv_1d_ncw_fcw ins(%x, %w : memref<1x2x3xf32>, memref<8x2x1xf32>) outs(%t : memref<1x8x3xf32>)
      linalg.exp ins(%t : memref<1x8x3xf32>) outs(%y : memref<1x8x3xf32>)
      return
    }
  }];
}

def PadInPlaceOp : LayoutOp<"pad_in_place"> {
  let summary = "Has the producer of a padded temporary write into the middle of the pad";
  let description = [{
    Takes a function on buffers, and in it the ops that
    `structured.fuse_elementwise` makes of a `tensor.pad` with one value. Where
    both buffers are static temporaries, and the last dimension is not padded,
    the source becomes a view of the result, and only the border is filled.
  }];
  let examplePayload = [{
    func.func @f(%x: memref<2x4xf32>, %y: memref<3x4xf32>, %value: f32) {
      %c2 = arith.constant 2 : index
      %t = memref.alloc() : memref<2x4xf32>
      linalg.exp ins(%x : memref<2x4xf32>) outs(%t : memref<2x4xf32>)
      %p = memref.alloc() : memref<3x4xf32>
      linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
          outs(%p : memref<3x4xf32>) {
      ^bb0(%old: f32):
        %i = linalg.index 0 : index
        %j = linalg.index 1 : index
        %inside = arith.cmpi ult, %i, %c2 : index
        %new = scf.if %inside -> f32 {
          %element = memref.load %t[%i, %j] : memref<2x4xf32>
          scf.yield %element : f32
        } else {
          scf.yield %value : f32
        }
        linalg.yield %new : f32
      }
      linalg.copy ins(%p : memref<3x4xf32>) outs(%y : memref<3x4xf32>)
      return
    }
  }];
}
