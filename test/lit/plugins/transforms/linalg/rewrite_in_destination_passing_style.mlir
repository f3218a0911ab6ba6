// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t

// The body divides by zero at the source's first element.
// CHECK-LABEL: func @padding_only
// CHECK: linalg.generic
// CHECK: scf.if
// CHECK: arith.divsi
// CHECK: tensor.insert_slice %arg0
func.func @padding_only(%a: tensor<3xi32>, %c1: index) -> tensor<4xi32> {
  %r = tensor.pad %a low[1] high[0] {
  ^bb0(%i: index):
    %apart = arith.subi %i, %c1 : index
    %q = arith.divsi %c1, %apart : index
    %x = arith.index_cast %q : index to i32
    tensor.yield %x : i32
  } : tensor<3xi32> to tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func @complex
// CHECK: linalg.fill
// CHECK-NEXT: return
func.func @complex(%a: tensor<0xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %r = tensor.pad %a low[2] high[0] {
  ^bb0(%i: index):
    %z = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
    tensor.yield %z : complex<f32>
  } : tensor<0xcomplex<f32>> to tensor<2xcomplex<f32>>
  return %r : tensor<2xcomplex<f32>>
}

// CHECK-LABEL: func @elements
// CHECK-COUNT-2: tensor.insert %arg0
// CHECK: tensor.empty() : tensor<0xi32>
func.func @elements(%x: i32) -> (tensor<2xi32>, tensor<0xi32>) {
  %two = tensor.from_elements %x, %x : tensor<2xi32>
  %none = tensor.from_elements : tensor<0xi32>
  return %two, %none : tensor<2xi32>, tensor<0xi32>
}

// CHECK-LABEL: func @generate
// CHECK: tensor.empty(%arg0)
// CHECK: linalg.index 0
func.func @generate(%n: index) -> tensor<?xi32> {
  %r = tensor.generate %n {
  ^bb0(%i: index):
    %x = arith.index_cast %i : index to i32
    tensor.yield %x : i32
  } : tensor<?xi32>
  return %r : tensor<?xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad", "tensor.from_elements", "tensor.generate"]}
      in %root : (!op) -> !op
    %0 = transform.graft.structured.rewrite_in_destination_passing_style %t : (!op) -> !op
    transform.yield
  }
}
