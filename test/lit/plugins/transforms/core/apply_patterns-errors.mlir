// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics=only-expected | FileCheck %s

func.func private @f()

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected only ops that name sets of patterns, got 'transform.print'}}
    transform.graft.apply_patterns to %f {
      transform.print
    } : !op
    transform.yield
  }
}

// -----

func.func private @f()

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.apply_patterns to %f {
      // expected-error @below {{expected a positive native size, got 0}}
      transform.apply_patterns.gpu.unroll_vectors_subgroup_mma [16, 0, 16]
    } : !op
    transform.yield
  }
}

// -----

func.func private @f()

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.apply_patterns to %f {
      // expected-error @below {{expected a chipset such as "gfx950", got "sm_80"}}
      transform.apply_patterns.gpu.gpu_shuffle_to_amdgpu chipset = "sm_80"
    } : !op
    transform.yield
  }
}

// -----

func.func private @f()

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{max_iterations}}
    transform.graft.apply_patterns to %f {} {max_iterations = -2} : !op
    transform.yield
  }
}

// -----

func.func private @f()

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{cannot apply transform to itself (or one of its ancestors)}}
    transform.graft.apply_patterns to %root {} : !op
    transform.yield
  }
}

// -----

// Each set undoes the other. The refusal leaves this function alone, and spares the next.
// CHECK-LABEL: func @cycle
// CHECK-NEXT: arith.andi
// CHECK-NEXT: vector.interleave
func.func @cycle(%a: vector<2xi32>) -> vector<4xi32> {
  %b = arith.andi %a, %a : vector<2xi32>
  %r = vector.interleave %a, %b : vector<2xi32> -> vector<4xi32>
  return %r : vector<4xi32>
}
// CHECK-LABEL: func @next
// CHECK-NEXT: return
func.func @next(%a: i32) -> i32 {
  %b = arith.andi %a, %a : i32
  return %b : i32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.sequence %f : !op failures(suppress) {
    ^bb0(%same: !op):
      transform.graft.apply_patterns to %same {
        transform.apply_patterns.canonicalization
        transform.apply_patterns.vector.interleave_to_shuffle
      } {max_num_rewrites = 10} : !op
    }
    transform.yield
  }
}

// -----

func.func @cycle(%a: vector<2xi32>) -> vector<4xi32> {
  %r = vector.interleave %a, %a : vector<2xi32> -> vector<4xi32>
  return %r : vector<4xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected patterns that converge, got ones that still match at the limit}}
    transform.graft.apply_patterns to %f {
      transform.apply_patterns.canonicalization
      transform.apply_patterns.vector.interleave_to_shuffle
    } : !op
    transform.yield
  }
}

// -----

// The addend becomes the product's init, though its type is another.
func.func @f(%a: tensor<2x2xi32>, %b: tensor<?x2xi32>) -> tensor<2x2xi32> {
  %zeros = arith.constant dense<0> : tensor<2x2xi32>
  %p = linalg.matmul ins(%a, %a : tensor<2x2xi32>, tensor<2x2xi32>) outs(%zeros : tensor<2x2xi32>) -> tensor<2x2xi32>
  %r = linalg.add ins(%b, %p : tensor<?x2xi32>, tensor<2x2xi32>) outs(%a : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected patterns that leave valid IR: 'linalg.matmul' op expected type of operand #2}}
    transform.graft.apply_patterns to %f {
      transform.apply_patterns.linalg.fold_add_into_dest
    } : !op
    transform.yield
  }
}
