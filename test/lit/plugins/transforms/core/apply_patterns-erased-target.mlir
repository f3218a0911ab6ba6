// RUN: env GLIBC_TUNABLES=glibc.malloc.tcache_count=0 MALLOC_PERTURB_=165 \
// RUN:   graft-opt %s --transform-interpreter | FileCheck %s

// The patterns replace the target itself, so there is none to run CSE on.
// CHECK-LABEL: func @f(
// CHECK-NOT: scf.if
// CHECK: return %arg1
func.func @f(%c: i1, %x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %r = scf.if %c -> i32 {
    %sum = arith.addi %x, %zero : i32
    scf.yield %sum : i32
  } else {
    %difference = arith.subi %x, %zero : i32
    scf.yield %difference : i32
  } {target}
  return %r : i32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.apply_patterns to %t {
      transform.apply_patterns.canonicalization
    } {apply_cse} : !op
    transform.yield
  }
}
