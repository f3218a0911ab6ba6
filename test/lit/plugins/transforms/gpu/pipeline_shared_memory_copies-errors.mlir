// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

!g = memref<64xf32>
!s = memref<2x4xf32, 3>
func.func private @next() -> index

func.func @f(%g: !g, %s: !s, %n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %far = arith.constant 9223372036854775807 : index
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %n step %c4 {}
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %far step %c4 {}
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c4 step %c4 {}
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c64 step %c4 {}
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c64 step %c4 {
    %t = memref.alloca() : !g
  }
  // expected-note @below {{when applied to this op}}
  %same = scf.for %i = %c0 to %c64 step %c4 iter_args(%x = %n) -> index {
    scf.yield %x : index
  }
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c64 step %c4 {
    // expected-note @below {{this op would have to run early}}
    %j = func.call @next() : () -> index
    %copy = nvgpu.device_async_copy %g[%j], %s[%c0, %c0], 4 : !g to !s
  }
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c64 step %c4 {
    %turn = affine.apply affine_map<(i) -> ((i floordiv 4) mod 2)>(%i)
    // expected-note @below {{this op would be overtaken}}
    %copy = nvgpu.device_async_copy %g[%i], %s[%turn, %c0], 4 : !g to !s
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    gpu.barrier
    %x = memref.load %s[%turn, %c0] : !s
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected constant bounds and step, got dynamic ones}}
    // expected-error @below {{expected bounds and a step well within 'index', got ones near the limits}}
    // expected-error @below {{expected at least 3 iterations to fill the pipeline, got 1}}
    // expected-error @below {{expected a copy to workgroup memory, got none}}
    // expected-error @below {{expected a body with no regions and no stack buffers, got 'memref.alloca'}}
    // expected-error @below {{expected a body that computes what it yields, got one that passes a value on}}
    // expected-error @below {{expected copies that need only reads and arithmetic, got 'func.call'}}
    // expected-error @below {{expected copies that can run 3 iterations ahead, got a dependence at a distance of 2}}
    %new = transform.graft.nvgpu.pipeline_shared_memory_copies failures(propagate) %t {depth = 3} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @long() {
  %c1 = arith.constant 1 : index
  %far = arith.constant 1000000 : index
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c1 to %far step %c1 {
    %j = arith.addi %i, %i : index
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected at most 100000 ops outside the new loop, got 120000}}
    %new = transform.graft.nvgpu.pipeline_shared_memory_copies failures(propagate) %t {depth = 60000} : (!op) -> !op
    transform.yield
  }
}

// -----

// The wait in the loop is also the first for the copy of the offsets.
func.func @inherited(%offsets: memref<4xi32>, %a: memref<64xf32>, %shared: memref<4xi32, 3>,
                     %tile: memref<4x4xf32, 3>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %early = nvgpu.device_async_copy %offsets[%c0], %shared[%c0], 4
    : memref<4xi32> to memref<4xi32, 3>
  %pending = nvgpu.device_async_create_group %early
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c4 step %c1 {
    nvgpu.device_async_wait %pending
    %offset = memref.load %shared[%i] : memref<4xi32, 3>
    %at = arith.index_cast %offset : i32 to index
    %copy = nvgpu.device_async_copy %a[%at], %tile[%i, %c0], 4
      : memref<64xf32> to memref<4x4xf32, 3>
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected copies that can run ahead of the loop's waits}}
    transform.graft.nvgpu.pipeline_shared_memory_copies failures(propagate) %t {depth = 2}
      : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<16xf32>, %tile: memref<2x16xf32, 3>, %o: memref<2xf32>, %n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c16 step %c4 {
    %k = affine.apply affine_map<()[s] -> (s mod 2)>()[%n]
    %copy = nvgpu.device_async_copy %a[%i], %tile[%k, %i], 4 : memref<16xf32> to memref<2x16xf32, 3>
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    // expected-note @below {{the affine op}}
    affine.store %x, %o[symbol(%k)] : memref<2xf32>
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected results that need not stay affine symbols}}
    %new = transform.graft.nvgpu.pipeline_shared_memory_copies failures(propagate) %t {depth = 2}
      : (!op) -> !op
    transform.yield
  }
}
