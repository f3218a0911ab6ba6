// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-bufferization} %s --transform-interpreter --split-input-file | FileCheck %s

// CHECK-LABEL: func @copy_outside_mask
// CHECK: %[[COPY:.*]] = memref.alloc()
// CHECK: linalg.copy ins({{.*}}) outs(%[[COPY]]
// CHECK: vector.mask %{{.*}} { vector.transfer_write %{{.*}}, %[[COPY]]
func.func @copy_outside_mask(%t: tensor<4xi32>, %v: vector<4xi32>, %m: vector<4xi1>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %r = vector.mask %m {
    vector.transfer_write %v, %t[%c0] : vector<4xi32>, tensor<4xi32>
  } : vector<4xi1> -> tensor<4xi32>
  return %r : tensor<4xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %b = transform.graft.bufferization.one_shot_bufferize %t {memcpy_op = "linalg.copy"} : (!op) -> !op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @empty_mask
// CHECK-SAME: -> (vector<4xi32>, memref<4xi32>)
// CHECK-NEXT: return %arg1, %arg0
func.func @empty_mask(%t: tensor<4xi32>, %v: vector<4xi32>, %m: vector<4xi1>) -> (vector<4xi32>, tensor<4xi32>) {
  %r:2 = vector.mask %m {
    vector.yield %v, %t : vector<4xi32>, tensor<4xi32>
  } : vector<4xi1> -> (vector<4xi32>, tensor<4xi32>)
  return %r#0, %r#1 : vector<4xi32>, tensor<4xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %b = transform.graft.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %root
      {bufferize_function_boundaries = true} : (!op) -> !op
    transform.yield
  }
}

// -----

// The first op would bufferize; the refusal leaves it as it was.
// CHECK-LABEL: func @refused
// CHECK-NEXT: tensor.insert
func.func @refused(%t: tensor<f32>, %x: f32) -> tensor<f32> {
  %a = tensor.insert %x into %t[] : tensor<f32>
  %b = arith.addf %a, %a : tensor<f32>
  return %b : tensor<f32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%top: !op {transform.readonly}) {
    transform.sequence %top : !op failures(suppress) {
    ^bb0(%root: !op):
      %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
      %b = transform.graft.bufferization.one_shot_bufferize %t : (!op) -> !op
    }
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @in_nested_module
// CHECK: %[[COPY:.*]] = memref.alloc()
// CHECK: memref.store %{{.*}}, %[[COPY]]
module @outer attributes {test.target} {
  module @inner {
    func.func @in_nested_module(%t: tensor<f32>, %x: f32) -> tensor<f32> {
      %a = tensor.insert %x into %t[] : tensor<f32>
      return %a : tensor<f32>
    }
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["builtin.module"]} attributes {test.target} in %root : (!op) -> !op
    %b = transform.graft.bufferization.one_shot_bufferize %t : (!op) -> !op
    transform.yield
  }
}
