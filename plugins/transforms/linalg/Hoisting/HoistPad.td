include "graft/Op.td"

defvar HoistPadRefusals = [
  "a pad whose result has a dynamic extent, and a transposition that is not a permutation of its dimensions.",
  "a pad that is computed from an op with a memory effect, or from a value that one of the loops carries. A slice of such a value may leave that one loop, if the loop writes it back to the same place.",
  "a loop that the pad varies with whose counter is not a signed index, whose step varies, or whose range has no bound outside the loops."];

defvar HoistPadPayload = [{
    func.func @f(%a: tensor<6xf32>, %init: tensor<4xf32>, %zero: f32) -> tensor<4xf32> {
      %c0 = arith.constant 0 : index
      %c3 = arith.constant 3 : index
      %c6 = arith.constant 6 : index
      %r = scf.for %i = %c0 to %c6 step %c3 iter_args(%sum = %init) -> tensor<4xf32> {
        %part = tensor.extract_slice %a[%i] [3] [1] : tensor<6xf32> to tensor<3xf32>
        %padded = tensor.pad %part low[0] high[1] {
        ^bb0(%j: index):
          tensor.yield %zero : f32
        } : tensor<3xf32> to tensor<4xf32>
        %next = arith.addf %sum, %padded : tensor<4xf32>
        scf.yield %next : tensor<4xf32>
      }
      return %r : tensor<4xf32>
    }
  }];

def HoistPadOp : Graft_EachOp<"graft.structured.hoist_pad", "::mlir::tensor::PadOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Computes all the values of a `tensor.pad` in front of its loops";
  let description = [{
    The pad leaves up to `num_loops` of the `scf.for` ops directly around it. A new
    nest packs its values into one tensor, with a leading dimension for each loop
    that it varies with, and a slice of that tensor takes its place. With
    `transpose` the values are stored in that order of dimensions, and transposed
    back where they are used. If a loop that is not packed may not run, and the pad
    may then read out of bounds, the nest tests for that.

    The pad of an accumulator, a slice that the loop carries and that Linalg ops
    update in place, is carried through the loop and cut to size behind it.

    The result is the new pad.
  }];
  let refuses = ["a pad that is not directly in an `scf.for`, and a number of loops that is not positive."]
    # HoistPadRefusals
    # ["an accumulator that is transposed, or whose padding may reach anything but the next padding."];
  let generates = ["affine", "arith", "linalg", "scf", "tensor"];
  let paramNames = ["num_loops", "transpose"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      OptionalAttr<I64Attr>:$num_loops,
      DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$transpose), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = [{
    $target (`by` $num_loops^ `loops`)? (`,` `transpose` `by` $transpose^)?
    `` custom<NamedParams>($params, $param_names)
    attr-dict `:` functional-type(operands, results)
  }];
  let examplePayload = HoistPadPayload;
  let exampleSteps = [{
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    %hoisted = transform.graft.structured.hoist_pad %pad by 1 loops : (!op) -> !op
  }];
}

def BuildPackingLoopNestOp : Graft_EachOp<"graft.structured.hoist_pad.build_packing_loop_nest",
    "::mlir::tensor::PadOp", [Graft_ModifiesTarget, Graft_TakesParams]> {
  let summary = "Builds the nest of `hoist_pad`, and leaves the pad where it is";
  let description = [{
    The nest goes in front of the outermost op of `loop` among the `scf.for` ops
    directly around the pad. Nothing uses it yet. The slice of an accumulator
    moves out of the loop, which then carries it.

    The result is the outermost packing loop, or the new pad if there is none.
  }];
  let refuses = ["a pad that is not in a given loop, with only `scf.for` ops between."]
    # HoistPadRefusals;
  let generates = ["affine", "arith", "linalg", "scf", "tensor"];
  let paramNames = ["transpose"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      TransformHandleTypeInterface:$loop,
      DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$transpose), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$packing_loop);
  let assemblyFormat = [{
    $target `above` $loop (`,` `transpose` `by` $transpose^)?
    `` custom<NamedParams>($params, $param_names)
    attr-dict `:` functional-type(operands, results)
  }];
  let examplePayload = HoistPadPayload;
  let exampleSteps = [{
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %nest = transform.graft.structured.hoist_pad.build_packing_loop_nest %pad above %loop
      : (!op, !op) -> !op
  }];
}
