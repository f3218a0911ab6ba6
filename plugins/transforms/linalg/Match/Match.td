// Finding ops by name, and the matcher that holds predicates on a Linalg op.

include "graft/Op.td"
include "mlir/Dialect/Linalg/TransformOps/LinalgTransformEnums.td"
include "mlir/Dialect/Transform/IR/TransformAttrs.td"

def MatchOp : Graft_Op<"graft.structured.match",
    [DeclareOpInterfaceMethods<TransformOpInterface>, Graft_ReadsTarget]> {
  let summary = "Finds the ops that pass a set of filters";
  let description = [{
    Looks at the target and at every op nested in it, inner ops first, and keeps
    those that pass all the filters given:

    | Filter | Keeps an op that |
    |---|---|
    | `ops` | has one of these names |
    | `interface` | implements `LinalgOp`, `TilingInterface` or `LoopLikeInterface` |
    | `attributes` | has each of these attributes, with this value |
    | `filter_result_type` | has one result, of this type |
    | `filter_operand_types` | has these operand types; one type stands for all operands |

    Finding nothing is a success. A target handle that does not hold exactly one
    op is a definite failure.
  }];
  let refuses = [
    "a list of operand types whose length is neither one nor the operand count of each op that passes the other filters."
  ];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       OptionalAttr<StrArrayAttr>:$ops,
                       OptionalAttr<MatchInterfaceEnum>:$interface,
                       OptionalAttr<DictionaryAttr>:$op_attrs,
                       OptionalAttr<TypeAttr>:$filter_result_type,
                       OptionalAttr<TypeArrayAttr>:$filter_operand_types);
  let results = (outs TransformHandleTypeInterface:$results);
  let assemblyFormat = [{
    (`ops` `{` $ops^ `}`)? (`interface` `{` $interface^ `}`)?
    (`attributes` $op_attrs^)? (`filter_result_type` `=` $filter_result_type^)?
    (`filter_operand_types` `=` $filter_operand_types^)?
    `in` $target attr-dict `:` functional-type($target, results)
  }];
  let examplePayload = [{
    func.func @f(%x: f32, %y: f64) -> (f32, f64) {
      %a = arith.negf %x : f32
      %b = arith.negf %y : f64
      return %a, %b : f32, f64
    }
  }];
  let exampleSteps = [{
    %wide = transform.graft.structured.match ops{["arith.negf"]} filter_result_type = f64
      in %root : (!op) -> !op
    transform.annotate %wide "wide" : !op
  }];
}

def StructuredMatcherOp : Graft_Op<"graft.match.structured",
    [DeclareOpInterfaceMethods<TransformOpInterface>, MatchOpInterface, Graft_ReadsTarget,
     SingleBlockImplicitTerminator<"::graft::ops::StructuredYieldOp">]> {
  let summary = "Tests one Linalg op with the predicates in its body";
  let description = [{
    The body's argument is the target. Its steps run in order until one refuses,
    and the results are what the body yields. It may stand in a matcher of
    `transform.foreach_match` or `transform.collect_matching`, where a refusal
    means that the op does not match.

    With `failures(suppress)` the matcher does not refuse. A result is then empty
    unless the body had defined it before it stopped.

    A target handle that does not hold exactly one op is a definite failure.
  }];
  let refuses = [
    "an op that is not a Linalg op, or that the type of the body's argument does not admit.",
    "an op that a step of the body refuses."
  ];
  let arguments = (ins TransformHandleTypeInterface:$current,
                       OptionalAttr<FailurePropagationMode>:$failure_propagation_mode);
  let results = (outs Variadic<Transform_AnyHandleOrParamType>:$outputs);
  let regions = (region SizedRegion<1>:$body_region);
  let assemblyFormat = [{
    (`failures` `(` $failure_propagation_mode^ `)`)? $current
    `:` custom<SemiFunctionType>(type($current), type($outputs))
    attr-dict-with-keyword regions
  }];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @f(%x: f32, %t: tensor<4x8xf32>) -> tensor<4x8xf32> {
      %r = linalg.fill ins(%x : f32) outs(%t : tensor<4x8xf32>) -> tensor<4x8xf32>
      return %r : tensor<4x8xf32>
    }
  }];
  let exampleSteps = [{
    %fill = transform.graft.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %width = transform.graft.match.structured %fill : (!op) -> !transform.param<i64> {
    ^bb0(%it: !op):
      %last = transform.graft.match.structured.dim %it[-1] {parallel}
        : (!op) -> !transform.param<i64>
      transform.graft.match.structured.yield %last : !transform.param<i64>
    }
    transform.annotate %fill "width" = %width : !op, !transform.param<i64>
  }];
}

def StructuredYieldOp : Graft_Op<"graft.match.structured.yield",
    [Terminator, HasParent<"StructuredMatcherOp">, Graft_ReadsTarget]> {
  let summary = "Ends a structured matcher, and gives its results";
  let description = [{
    It takes one operand for each result of the matcher, of the same kind: a
    handle, a value handle or a param. Without operands it may be left out.
  }];
  let arguments = (ins Variadic<Transform_AnyHandleOrParamType>:$handles);
  let assemblyFormat = "$handles attr-dict (`:` type($handles)^)?";
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ::mlir::ValueRange()); }]>];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @f(%x: f32, %t: memref<4xf32>) {
      linalg.fill ins(%x : f32) outs(%t : memref<4xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %fill = transform.graft.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %matched = transform.graft.match.structured failures(suppress) %fill : (!op) -> !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.yield %it : !op
    }
    transform.annotate %matched "structured" : !op
  }];
}
