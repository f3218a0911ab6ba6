include "graft/Op.td"

def FuseSiblingOp : Graft_Op<"graft.loop.fuse_sibling",
    [DeclareOpInterfaceMethods<TransformOpInterface>,
     DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Merges two loops with the same bounds";
  let description = [{
    Replaces two `scf.for` or two `scf.forall` ops of one block with a single loop, in
    the place of `source`. The carried values and the body of `target` come first, but
    the bodies keep their order if the later one depends on the earlier within an
    iteration. Both handles are consumed.

    Accesses are compared by their indices, through subviews. Distinct memref
    arguments are assumed not to overlap.
  }];
  let refuses = [
    "a handle that does not hold exactly one op, or ops that are not two loops of one kind in one block.",
    "different bounds, steps, signedness or mappings.",
    "a `target` that would move past a user of its results, the definition of a value that it uses, or a conflicting access.",
    "an iteration of the later `scf.for` that conflicts with a later iteration of the earlier one; for foralls, with any other iteration.",
    "an op that may trap and would overtake a call or an assertion.",
    "an op in a loop or a branch whose result an affine op needs as a symbol."
  ];
  let generates = ["scf"];
  let arguments = (ins TransformHandleTypeInterface:$target, TransformHandleTypeInterface:$source);
  let results = (outs TransformHandleTypeInterface:$fused_loop);
  let assemblyFormat = "$target `into` $source attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%a: memref<4xf32>, %b: memref<4xf32>, %x: f32) {
      scf.forall (%i) in (4) {
        memref.store %x, %a[%i] : memref<4xf32>
      } {first}
      scf.forall (%i) in (4) {
        %y = memref.load %a[%i] : memref<4xf32>
        memref.store %y, %b[%i] : memref<4xf32>
      } {second}
      return
    }
  }];
  let exampleSteps = [{
    %first = transform.structured.match attributes {first} in %root : (!op) -> !op
    %second = transform.structured.match attributes {second} in %root : (!op) -> !op
    %fused = transform.graft.loop.fuse_sibling %first into %second : (!op, !op) -> !op
  }];
}
