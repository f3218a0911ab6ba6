include "graft/Op.td"

def StageReadsOp : Graft_EachOp<"graft.gpu.stage_reads", "::mlir::scf::ForOp",
    [Graft_ModifiesTarget]> {
  let summary = "Makes a loop in a kernel read its operands from shared memory";
  let description = [{
    For each `vector.transfer_read` in the loop's body, the threads of the block
    together copy all that they will read during the loop into a workgroup
    buffer, between two barriers, and the read then takes from there.

    Neighbouring threads copy neighbouring pieces of up to 16 bytes. The buffer
    is aligned to 16 bytes, and laid out so that the read's vector is
    contiguous. What lies past the end of the source is filled with the read's
    padding, so the loop itself needs no bounds checks.

    A read stays as it is if it is masked, if the kernel may write its buffer,
    or if an index is not a sum of a part that the block shares and of multiples
    of thread ids and the loop's counter. If not all tiles fit, those that no two
    threads share are left out.
  }];
  let refuses = [
    "a loop outside a `gpu.launch` with constant block sizes.",
    "a loop without constant bounds and at least one iteration.",
    "a loop that not every thread of the block is known to reach.",
    "a loop with no read that can be staged.",
    "more than 48 KiB of shared memory in the kernel, or more than 128 pieces for each thread to copy."];
  let generates = ["affine", "arith", "gpu", "memref", "scf", "vector"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f(%a: memref<32x8xf32>, %out: memref<32x8xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %c32 = arith.constant 32 : index
      %zero = arith.constant 0.0 : f32
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
        scf.for %k = %c0 to %c8 step %c1 {
          %v = vector.transfer_read %a[%tx, %k], %zero : memref<32x8xf32>, vector<1xf32>
          vector.transfer_write %v, %out[%tx, %k] : vector<1xf32>, memref<32x8xf32>
        }
        gpu.terminator
      }
      return
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.graft.gpu.stage_reads %loop : !op
  }];
}
