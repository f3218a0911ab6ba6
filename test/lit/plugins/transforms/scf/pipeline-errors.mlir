// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-scf} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @loops(%a: memref<9xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %max = arith.constant 9223372036854775807 : index
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %max step %c1 {}
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c8 step %c1 {}
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c8 step %c1 {
    %b = memref.alloca() : memref<i32>
  }
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c8 step %c1 {
    // expected-note @below {{this op has to wait}}
    %x = memref.load %a[%i] : memref<9xi32>
    %j = arith.addi %i, %c1 : index
    memref.store %x, %a[%j] : memref<9xi32>
  }
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c2 step %c1 {
    %x = arith.addi %i, %c1 : index
    %y = arith.addi %x, %x : index
    vector.print %y : index
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{expected bounds and a step well within 64 bits}}
    // expected-error @below {{expected ops to overlap, got an empty body}}
    // expected-error @below {{expected values that can pass to a later iteration, got a 'memref.alloca'}}
    // expected-error @below {{expected iterations that can start every 1 cycles}}
    // expected-error @below {{expected at least 3 iterations to fill the pipeline, got 2}}
    %new = transform.graft.loop.pipeline %t : (!transform.op<"scf.for">) -> !op
    transform.yield
  }
}

// -----

func.func @zero_interval(%n: index) {
  // expected-note @below {{when applied to this op}}
  scf.for %i = %n to %n step %n {}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{expected the iteration_interval to be from 1 to 2147483647, got 0}}
    %new = transform.graft.loop.pipeline %t {iteration_interval = 0} : (!transform.op<"scf.for">) -> !op
    transform.yield
  }
}

// -----

func.func @too_deep(%a: memref<?xi32>, %pad: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 100000000 : index
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %end step %c1 {
    %v = vector.transfer_read %a[%i], %pad : memref<?xi32>, vector<1xi32>
    vector.print %v : vector<1xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{expected a result of at most 100000 ops, got 1000000 copies of 3}}
    %new = transform.graft.loop.pipeline %t {read_latency = 1000000} : (!transform.op<"scf.for">) -> !op
    transform.yield
  }
}

// -----

// Each iteration reads what the one before it wrote, under other indices.
func.func @window(%a: memref<8x2xf32, strided<[1, 1]>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c8 step %c1 {
    // expected-note @below {{this op has to wait}}
    %x = memref.load %a[%i, %c0] : memref<8x2xf32, strided<[1, 1]>>
    %twice = arith.addf %x, %x : f32
    memref.store %twice, %a[%i, %c1] : memref<8x2xf32, strided<[1, 1]>>
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root
      : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{got one that depends on a later cycle of an earlier one}}
    transform.graft.loop.pipeline %t : (!transform.op<"scf.for">) -> !op
    transform.yield
  }
}

// -----

// The division may not run ahead of its assertion.
func.func @guarded(%a: memref<8xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c8 step %c1 {
    %rest = arith.subi %n, %i : index
    %is_left = arith.cmpi ne, %rest, %c0 : index
    // expected-note @below {{this op has to wait}}
    cf.assert %is_left, "expected a divisor"
    %share = arith.divsi %c8, %rest : index
    memref.store %share, %a[%i] : memref<8xindex>
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root
      : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{got one that depends on a later cycle of an earlier one}}
    transform.graft.loop.pipeline %t : (!transform.op<"scf.for">) -> !op
    transform.yield
  }
}
