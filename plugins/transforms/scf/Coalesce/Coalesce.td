include "graft/Op.td"

def CoalesceOp : Graft_EachOp<"graft.loop.coalesce", "::mlir::Operation *",
    [Graft_ConsumesTarget]> {
  let summary = "Merges perfectly nested loops into one";
  let description = [{
    Looks at the perfect nest of `scf.for` or `affine.for` that starts at the target.
    From the inside out, each longest band whose bounds are defined outside it becomes
    one loop over the product of the trip counts, in the same order of iterations. The
    result is the target.

    Trip counts that may be negative are raised to zero, where there are two or more.
    Counters of different types, or too narrow for the product, give an `index`.
  }];
  let refuses = [
    "an op that is neither `scf.for` nor `affine.for`.",
    "a nest with no two loops to merge. The inner must be all of the outer's body, have bounds from outside it, and alone carry its values.",
    "`affine.for` loops that do not count from 0 by 1, or whose bounds are no symbols.",
    "an inner affine bound that divides by a run-time value, in a loop that may not run.",
    "a step that is not positive, a counter of more than 64 bits, or constant trip counts whose product does not fit in 64 bits."
  ];
  let generates = ["affine", "arith"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type($target, $transformed)";
  let examplePayload = [{
    func.func @f(%a: memref<4x8xf32>, %x: f32) {
      affine.for %i = 0 to 4 {
        affine.for %j = 0 to 8 {
          affine.store %x, %a[%i, %j] : memref<4x8xf32>
        }
      } {outer}
      return
    }
  }];
  let exampleSteps = [{
    %nest = transform.structured.match attributes {outer} in %root : (!op) -> !op
    %loop = transform.graft.loop.coalesce %nest : (!op) -> !op
  }];
}
