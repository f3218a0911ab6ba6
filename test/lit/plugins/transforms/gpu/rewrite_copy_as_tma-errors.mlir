// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

!g = memref<8x32xf32>
!s = memref<8x32xf32, 3>

func.func @f(%g: !g, %s: !s, %written: !g, %odd: memref<3xf32>, %tile: memref<3xf32, 3>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  // expected-note @below {{when applied to this op}}
  linalg.copy ins(%g : !g) outs(%s : !s)
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    // expected-note @below {{when applied to this op}}
    linalg.copy ins(%s : !s) outs(%written : !g)
    // expected-note @below {{when applied to this op}}
    linalg.copy ins(%odd : memref<3xf32>) outs(%tile : memref<3xf32, 3>)
    %view = memref.cast %g : !g to !g
    // expected-note @below {{when applied to this op}}
    linalg.copy ins(%view : !g) outs(%s : !s)
    %first = arith.cmpi ult, %tx, %c1 : index
    scf.if %first {
      // expected-note @below {{when applied to this op}}
      linalg.copy ins(%g : !g) outs(%s : !s)
    }
    // expected-note @below {{when applied to this op}}
    linalg.copy ins(%written : !g) outs(%s : !s)
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a 'linalg.copy' in a 'gpu.launch', got 'linalg.copy' outside of one}}
    // expected-error @below {{expected a global and a workgroup buffer of one shape and element type}}
    // expected-error @below {{in multiples of 16 bytes, got 'memref<3xf32>'}}
    // expected-error @below {{expected a source that the host can describe, got one that the launch defines}}
    // expected-error @below {{expected the same copy in every thread of a block, got a thread-dependent one}}
    // expected-error @below {{expected a source that the launch only reads, got one it may write}}
    transform.graft.nvgpu.rewrite_copy_as_tma %t : (!op) -> ()
    transform.yield
  }
}

// -----

memref.global "private" @tile : memref<8x32xf32, 3> {alignment = 128}
memref.global "private" @source : memref<8x32xf32> = dense<0.0>
func.func private @set(%i: index, %x: f32) {
  %same = memref.get_global @source : memref<8x32xf32>
  memref.store %x, %same[%i, %i] : memref<8x32xf32>
  return
}
func.func @f(%x: f32) {
  %c1 = arith.constant 1 : index
  %a = memref.get_global @source : memref<8x32xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    func.call @set(%tx, %x) : (index, f32) -> ()
    %tile = memref.get_global @tile : memref<8x32xf32, 3>
    // expected-note @below {{when applied to this op}}
    linalg.copy {target} ins(%a : memref<8x32xf32>) outs(%tile : memref<8x32xf32, 3>)
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a source that the launch only reads}}
    transform.graft.nvgpu.rewrite_copy_as_tma %t : (!op) -> ()
    transform.yield
  }
}
