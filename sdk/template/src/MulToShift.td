include "graft/Op.td"

def MulToShiftOp : Graft_EachOp<"plugin_name.mul_to_shift", "::mlir::arith::MulIOp",
                                [Graft_ConsumesTarget]> {
  let summary = "Replaces a multiplication by a power of two with a shift";
  let refuses = ["a right operand that is not a constant power of two."];
  let keepsMeaning = 1;
  let generates = ["arith"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$shift);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
}
