include "graft/Op.td"

def MultibufferOp : Graft_EachOp<"graft.memref.multibuffer", "::mlir::memref::AllocOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Gives the iterations of a loop several copies of a buffer, in turn";
  let description = [{
    Adds a leading dimension of `factor` to an allocation that is used in one
    `scf.for` or `affine.for`; iteration `i` then uses copy `i mod factor`. The
    result is the new allocation, which keeps the dynamic sizes and the alignment.
    Subviews, reshapes, transposes and casts of the buffer get a dynamic offset.

    Each iteration must begin by overwriting the buffer, with a `memref.copy`, a
    Linalg op or a `vector.transfer_write`. With `skip_analysis` it is assumed that
    no element passes from one iteration to the next, unless that is plainly false.
  }];
  let refuses = [
    "a factor that is not positive, or that makes the size overflow.",
    "a buffer whose uses, deallocations aside, do not all lie in one `scf.for` or `affine.for` that comes after it.",
    "a buffer that is not overwritten before its other uses, or with `skip_analysis` one that is read before any write.",
    "a use that cannot follow an offset: a yield, a `memref.reinterpret_cast`, `view` or `reshape`, or a call whose type has a static offset.",
    "a use that relies on an alignment that the later copies would lack."
  ];
  let generates = ["affine", "arith", "memref"];
  let paramNames = ["factor"];
  let arguments = !con((ins Transform_ConcreteOpType<"memref.alloc">:$target,
                            OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$factor,
                            UnitAttr:$skip_analysis), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: memref<4xf32>, %b: memref<4xf32>) {
      %t = memref.alloc() : memref<4xf32>
      affine.for %i = 0 to 8 {
        memref.copy %a, %t : memref<4xf32> to memref<4xf32>
        memref.copy %t, %b : memref<4xf32> to memref<4xf32>
      }
      return
    }
  }];
  let exampleSteps = [{
    %t = transform.structured.match ops{["memref.alloc"]} in %root
      : (!op) -> !transform.op<"memref.alloc">
    %new = transform.graft.memref.multibuffer %t {factor = 2}
      : (!transform.op<"memref.alloc">) -> !op
  }];
}
