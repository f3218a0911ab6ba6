// torch-mlir's dialect tm_tensor, as far as it takes to read it: on tensors, with its syntax and
// its attributes.

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TMTensor_Dialect : Dialect {
  let name = "tm_tensor";
  let cppNamespace = "::graft::tm";
}

defvar Tensors = Variadic<AnyRankedTensor>;
defvar Ins = "`ins` `(` $inputs `:` type($inputs) `)`";
defvar OptionalIns = "(`ins` `(` $inputs^ `:` type($inputs) `)`)?";
defvar Outs = "`outs` `(` $outputs `:` type($outputs) `)`";
defvar Dimension = "`dimension` `(` $dimension `)`";

// Each result is the new value of one of the outputs.
class TMTensor_Op<string mnemonic, dag attributes, list<string> syntax>
    : Op<TMTensor_Dialect, mnemonic, [AttrSizedOperandSegments, RecursiveMemoryEffects]> {
  let arguments = !con((ins Tensors:$inputs, Tensors:$outputs), attributes);
  let results = (outs Tensors:$updated);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = !interleave(syntax, " ") # " (`->` type($updated)^)?";
  let hasVerifier = 1;
}

def TMTensor_AttentionOp : TMTensor_Op<"attention", (ins), ["attr-dict", Ins, Outs]> {
  let regions = (region);
}

def TMTensor_ScanOp : TMTensor_Op<"scan", (ins I64Attr:$dimension, BoolAttr:$inclusive),
    [Dimension, "`inclusive` `(` $inclusive `)` attr-dict", Ins, Outs, "$region"]>;

def TMTensor_ScatterOp : TMTensor_Op<"scatter",
    (ins DenseI64ArrayAttr:$dimension_map,
         DefaultValuedAttr<BoolAttr, "true">:$unique_indices),
    ["attr-dict `unique_indices` `(` $unique_indices `)`", OptionalIns, Outs, "$region"]>;

def TMTensor_SortOp : TMTensor_Op<"sort", (ins I64Attr:$dimension),
    ["attr-dict", Dimension, OptionalIns, Outs, "$region"]>;

def TMTensor_TopkOp : TMTensor_Op<"topk", (ins I64Attr:$dimension),
    ["attr-dict", Dimension, Ins, Outs, "$region"]>;

def TMTensor_YieldOp : Op<TMTensor_Dialect, "yield", [Pure, Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}
