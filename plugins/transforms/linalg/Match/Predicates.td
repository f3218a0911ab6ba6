// The predicates of a structured matcher.

include "graft/Op.td"

// A predicate on the op that the matcher around it binds. `step` is its example,
// which can use `%it`, a matmul, and the type `!n` of an integer param.
class Predicate<string name, string step, list<Trait> traits = []>
    : Graft_EachOp<"graft.match.structured." # name, "::mlir::linalg::LinalgOp",
        [MatchOpInterface, Graft_ReadsTarget, Graft_Trait<"StructuredPredicate">] # traits> {
  let examplePayload = [{
    !n = !transform.param<i64>
    func.func @f(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
      %r = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>)
                         outs(%c : tensor<4x8xf32>) -> tensor<4x8xf32>
      return %r : tensor<4x8xf32>
    }
  }];
  let exampleSteps = [{
    %linalg = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.graft.match.structured %linalg : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.}] # name # " %it" # step # [{
    }
  }];
}

// A predicate that captures numbers.
class NumberPredicate<string name, string resultTypes>
    : Predicate<name, " : (!op) -> " # resultTypes> {
  let arguments = (ins TransformHandleTypeInterface:$operand_handle);
  let assemblyFormat = "$operand_handle attr-dict `:` functional-type(operands, results)";
}

defvar positionsHelp = [{
    The positions are `[all]`, a list such as `[0, -1]`, or `[except(0, -1)]`; a
    negative one counts from the end. A param can give the list in place of the
    brackets: `%it params(...)`, or `%it except params(...)`.
}];
defvar badPosition = "a position that is out of range, or that two entries name.";

def BodyPredicateOp : Predicate<"body", [{ {contraction = ["arith.mulf", "arith.addf"]} : !op}],
                                [Graft_TakesParams]> {
  let summary = "Tests what the body of the matched op computes";
  let description = [{
    It takes exactly one of these conditions:

    | Condition | Holds if |
    |---|---|
    | `reduction_position = N` | one op combines init N with a value that depends on no init |
    | `passthrough` | the body yields its inputs, in order |
    | `elementwise` | all loops are parallel, the maps are projected permutations, those of the inits are permutations, and the body has only scalar elementwise ops |
    | `contraction = [MUL, ADD]` | the body is `ADD(init, MUL(lhs, rhs))`, up to the order of operands and pure unary ops |
  }];
  let refuses = ["an op for which the condition does not hold.",
                 "a `reduction_position` that is not the position of an init."];
  let arguments = !con((ins TransformHandleTypeInterface:$operand_handle,
                            OptionalAttr<I64Attr>:$reduction_position,
                            UnitAttr:$passthrough, UnitAttr:$elementwise,
                            OptionalAttr<StrArrayAttr>:$contraction), Graft_Params);
  let paramNames = ["reduction_position"];
  let assemblyFormat = [{
    $operand_handle `` custom<NamedParams>($params, $param_names, type($params))
    attr-dict `:` type($operand_handle)
  }];
  let hasVerifier = 1;
}

def ContractionDimsOp : NumberPredicate<"classify_contraction_dims", "(!n, !n, !n, !n)"> {
  let summary = "Sorts the loops of the matched op into those of a batch matmul";
  let description = [{
    Each result lists loop positions, and may be empty. They are read from the
    indexing maps and iterator types; the body plays no part.
  }];
  let refuses = ["an op that does not have two inputs and one init."];
  let results = (outs TransformParamTypeInterface:$batch, TransformParamTypeInterface:$m,
                      TransformParamTypeInterface:$n, TransformParamTypeInterface:$k);
}

def ConvolutionDimsOp
    : NumberPredicate<"classify_convolution_dims", "(!n, !n, !n, !n, !n, !n, !n, !n)"> {
  let summary = "Sorts the loops of the matched op into those of a convolution";
  let description = [{
    The first six results list loop positions, and may be empty. The last two give
    the stride of each image loop and the dilation of each filter loop. The body
    plays no part.
  }];
  let refuses = [
    "an op that does not have two inputs and one init, or that slides no window over its first input.",
    "an op whose `strides` or `dilations` attribute does not hold 64-bit integers."
  ];
  let results = (outs TransformParamTypeInterface:$batch, TransformParamTypeInterface:$output_image,
                      TransformParamTypeInterface:$output_channel,
                      TransformParamTypeInterface:$filter_loop,
                      TransformParamTypeInterface:$input_channel, TransformParamTypeInterface:$depth,
                      TransformParamTypeInterface:$strides, TransformParamTypeInterface:$dilations);
  let examplePayload = [{
    !n = !transform.param<i64>
    func.func @f(%image: memref<10xf32>, %filter: memref<3xf32>, %out: memref<8xf32>) {
      linalg.conv_1d ins(%image, %filter : memref<10xf32>, memref<3xf32>) outs(%out : memref<8xf32>)
      return
    }
  }];
}

def DimPredicateOp : Predicate<"dim", "[except(-1)] {parallel} : (!op) -> !n", [Graft_TakesParams]> {
  let summary = "Tests loops of the matched op, and captures their extents";
  let description = positionsHelp # [{
    With `parallel` or `reduction`, each of the loops must be of that kind. The
    result, if there is one, holds their extents. A dynamic extent is captured as
    MLIR's marker, -2^63, which every twin refuses as a size.
  }];
  let refuses = [badPosition, "a loop of the other kind."];
  let arguments = !con((ins TransformHandleTypeInterface:$operand_handle,
                            OptionalAttr<DenseI64ArrayAttr>:$raw_dim_list,
                            UnitAttr:$is_inverted, UnitAttr:$is_all,
                            UnitAttr:$parallel, UnitAttr:$reduction), Graft_Params);
  let paramNames = ["raw_dim_list"];
  let results = (outs Optional<TransformParamTypeInterface>:$result);
  let assemblyFormat = [{
    $operand_handle `` custom<Positions>($raw_dim_list, $is_inverted, $is_all)
    `` custom<NamedParams>($params, $param_names, type($params))
    attr-dict `:` custom<SemiFunctionType>(type($operand_handle), type($result))
  }];
  let hasVerifier = 1;
}

class OperandPredicate<string name>
    : Predicate<name, "[0] {projected_permutation} : (!op) -> !transform.any_value",
                [Graft_TakesParams]> {
  let summary = "Tests " # name # "s of the matched op, and captures them";
  let description = positionsHelp # [{
    With `permutation` or `projected_permutation`, the indexing map of each must
    be one. The type of the result, if there is one, says what is captured: the
    operands for a value handle, the ops that define them for a handle, and the
    indexing maps for `!transform.affine_map`. A list in brackets may then have
    only one entry.
  }];
  let refuses = [badPosition, "an indexing map that is not of the kind asked for.",
                 "a block argument, where the op that defines it is asked for."];
  let arguments = !con((ins TransformHandleTypeInterface:$operand_handle,
                            OptionalAttr<DenseI64ArrayAttr>:$raw_position_list,
                            UnitAttr:$is_inverted, UnitAttr:$is_all,
                            UnitAttr:$permutation, UnitAttr:$projected_permutation), Graft_Params);
  let paramNames = ["raw_position_list"];
  let results = (outs Optional<AnyTypeOf<[TransformAnyHandle, Transform_AffineMapParamType]>>:$result);
  let assemblyFormat = [{
    $operand_handle `` custom<Positions>($raw_position_list, $is_inverted, $is_all)
    `` custom<NamedParams>($params, $param_names, type($params))
    attr-dict `:` custom<SemiFunctionType>(type($operand_handle), type($result))
  }];
  let hasVerifier = 1;
}

def InputPredicateOp : OperandPredicate<"input">;
def InitPredicateOp : OperandPredicate<"init">;

def NumInputsOp : NumberPredicate<"num_inputs", "!n"> {
  let summary = "Captures how many inputs the matched op has";
  let results = (outs TransformParamTypeInterface:$result);
}

def NumInitsOp : NumberPredicate<"num_inits", "!n"> {
  let summary = "Captures how many inits the matched op has";
  let results = (outs TransformParamTypeInterface:$result);
}

def LoopRankOp : NumberPredicate<"rank", "!n"> {
  let summary = "Captures how many loops the matched op has";
  let results = (outs TransformParamTypeInterface:$rank);
}

def ResultPredicateOp : Predicate<"result", "[-1] single : (!op) -> !op", [Graft_TakesParams]> {
  let summary = "Captures a result of the matched op, or a user of it";
  let description = [{
    A negative position counts from the end. A value handle captures the result
    itself. A handle captures a user, and needs `any`, which takes one of the
    users, or `single`, which requires that the result has one use.
  }];
  let refuses = ["a position that is out of range; an op on buffers has no results.",
                 "an unused result, where a user is asked for.",
                 "a result with several uses, under `single`."];
  let arguments = !con((ins TransformHandleTypeInterface:$operand_handle,
                            OptionalAttr<I64Attr>:$position,
                            UnitAttr:$any, UnitAttr:$single), Graft_Params);
  let paramNames = ["position"];
  let results = (outs TransformAnyHandle:$result);
  let assemblyFormat = [{
    $operand_handle (`[` $position^ `]`)? (`any` $any^)? (`single` $single^)?
    `` custom<NamedParams>($params, $param_names)
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def ElementalBitwidthOp : Graft_Op<"graft.match.structured.elemental_bitwidth",
    [DeclareOpInterfaceMethods<TransformOpInterface>, MatchOpInterface, Graft_ReadsTarget]> {
  let summary = "Captures the width in bits of a value, or of its elements";
  let description = [{
    It may also stand outside a structured matcher. A value handle that does not
    hold exactly one value is a definite failure.
  }];
  let refuses = ["a value whose elements are neither integers nor floats, such as `index` or `complex`."];
  let arguments = (ins TransformValueHandleTypeInterface:$operand_handle);
  let results = (outs TransformParamTypeInterface:$result);
  let assemblyFormat = "$operand_handle attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f() -> tensor<4xf16> {
      %t = tensor.empty() : tensor<4xf16>
      return %t : tensor<4xf16>
    }
  }];
  let exampleSteps = [{
    %empty = transform.graft.structured.match ops{["tensor.empty"]} in %root : (!op) -> !op
    %value = transform.get_result %empty[0] : (!op) -> !transform.any_value
    %bits = transform.graft.match.structured.elemental_bitwidth %value
      : (!transform.any_value) -> !transform.param<i64>
    transform.annotate %empty "bits" = %bits : !op, !transform.param<i64>
  }];
}
