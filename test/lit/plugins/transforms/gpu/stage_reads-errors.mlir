// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-gpu} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
func.func @f(%a: memref<?x?xf32>, %out: memref<?x?xf32>, %n: index, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %row = affine.apply affine_map<(b, t) -> ((b * 32 + t) * 1)>(%bx, %tx)
    // expected-note @below {{when applied to this op}}
    scf.for %k = %c0 to %c8 step %c1 {
      %v = vector.transfer_read %a[%row, %k], %zero : memref<?x?xf32>, vector<1x1xf32>
      vector.transfer_write %v, %out[%row, %k] : vector<1x1xf32>, memref<?x?xf32>
    }
    gpu.terminator
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %l = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected a loop in a gpu.launch with constant block sizes}}
    transform.graft.gpu.stage_reads %l : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: memref<?x?xf32>, %out: memref<?x?xf32>, %n: index, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %row = affine.apply affine_map<(b, t) -> ((b * 32 + t) * 1)>(%bx, %tx)
    // expected-note @below {{when applied to this op}}
    scf.for %k = %c0 to %n step %c1 {
      %v = vector.transfer_read %a[%row, %k], %zero : memref<?x?xf32>, vector<1x1xf32>
      vector.transfer_write %v, %out[%row, %k] : vector<1x1xf32>, memref<?x?xf32>
    }
    gpu.terminator
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %l = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected a loop that counts up between constants}}
    transform.graft.gpu.stage_reads %l : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: memref<?x?xf32>, %out: memref<?x?xf32>, %n: index, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %row = affine.apply affine_map<(b, t) -> ((b * 32 + t) * 1)>(%bx, %tx)
    %some = arith.cmpi ult, %tx, %n : index
    scf.if %some {
    // expected-note @below {{when applied to this op}}
    scf.for %k = %c0 to %c8 step %c1 {
      %v = vector.transfer_read %a[%row, %k], %zero : memref<?x?xf32>, vector<1x1xf32>
      vector.transfer_write %v, %out[%row, %k] : vector<1x1xf32>, memref<?x?xf32>
    }
    }
    gpu.terminator
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %l = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected a loop that every thread of the block reaches}}
    transform.graft.gpu.stage_reads %l : !op
    transform.yield
  }
}

// -----

// A buffer that the kernel writes is not staged.
!op = !transform.any_op
func.func @f(%a: memref<?x?xf32>, %out: memref<?x?xf32>, %n: index, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %row = affine.apply affine_map<(b, t) -> ((b * 32 + t) * 1)>(%bx, %tx)
    // expected-note @below {{when applied to this op}}
    scf.for %k = %c0 to %c8 step %c1 {
      %v = vector.transfer_read %a[%row, %k], %zero : memref<?x?xf32>, vector<1x1xf32>
      vector.transfer_write %v, %a[%row, %k] : vector<1x1xf32>, memref<?x?xf32>
    }
    gpu.terminator
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %l = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected a read that can be staged}}
    transform.graft.gpu.stage_reads %l : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: memref<?x?xf32>, %out: memref<?x?xf32>, %n: index, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %row = affine.apply affine_map<(b, t) -> ((b * 32 + t) * 64)>(%bx, %tx)
    // expected-note @below {{when applied to this op}}
    scf.for %k = %c0 to %c8 step %c1 {
      %v = vector.transfer_read %a[%row, %k], %zero : memref<?x?xf32>, vector<64x1xf32>
      vector.transfer_write %v, %out[%row, %k] : vector<64x1xf32>, memref<?x?xf32>
    }
    gpu.terminator
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %l = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected at most 49152 bytes of shared memory, but the tiles need 65664}}
    transform.graft.gpu.stage_reads %l : !op
    transform.yield
  }
}
