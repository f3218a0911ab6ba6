// RUN: graft-opt %s --split-input-file --transform-interpreter | FileCheck %s
// RUN: %{stock-linalg} %s --split-input-file --transform-interpreter | FileCheck %s

!op = !transform.any_op
// CHECK-LABEL: func.func @f
// CHECK-COUNT-3: tensor.pad
// CHECK: %[[M:.+]] = linalg.matmul {{.*}} -> tensor<8x8xf32>
// CHECK: %[[E:.+]] = linalg.exp ins(%[[M]]
// CHECK: %[[COPY:.+]] = linalg.copy ins(%[[E]]
// CHECK: tensor.extract_slice %[[COPY]][0, 0] [5, 6] [1, 1]
// CHECK-NEXT: return
func.func @f(%a: tensor<5x7xf32>, %b: tensor<7x6xf32>, %c: tensor<5x6xf32>) -> tensor<5x6xf32> {
  %m = linalg.matmul ins(%a, %b : tensor<5x7xf32>, tensor<7x6xf32>) outs(%c : tensor<5x6xf32>) -> tensor<5x6xf32>
  %e = linalg.exp ins(%m : tensor<5x6xf32>) outs(%c : tensor<5x6xf32>) -> tensor<5x6xf32>
  return %e : tensor<5x6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %copy, %rest = transform.graft.structured.group_epilogue %m {multiples = [4, 4], reduction_multiple = 8} : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// A value with a use outside ends the group.
!op = !transform.any_op
// CHECK-LABEL: func.func @f
// CHECK: linalg.matmul
// CHECK: tensor.extract_slice
// CHECK: linalg.exp {{.*}} -> tensor<5x6xf32>
func.func @f(%a: tensor<5x7xf32>, %b: tensor<7x6xf32>, %c: tensor<5x6xf32>) -> tensor<5x6xf32> {
  %m = linalg.matmul ins(%a, %b : tensor<5x7xf32>, tensor<7x6xf32>) outs(%c : tensor<5x6xf32>) -> tensor<5x6xf32>
  %e = linalg.exp ins(%m : tensor<5x6xf32>) outs(%c : tensor<5x6xf32>) -> tensor<5x6xf32>
  %s = tensor.insert_slice %e into %m[0, 0] [5, 6] [1, 1] : tensor<5x6xf32> into tensor<5x6xf32>
  return %s : tensor<5x6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %copy, %rest = transform.graft.structured.group_epilogue %m {multiples = [4, 4], reduction_multiple = 8} : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// A division might trap on padding, so it stays outside.
!op = !transform.any_op
// CHECK-LABEL: func.func @f
// CHECK: tensor.extract_slice
// CHECK: linalg.div {{.*}} -> tensor<5x6xi32>
func.func @f(%a: tensor<5x7xi32>, %b: tensor<7x6xi32>, %c: tensor<5x6xi32>) -> tensor<5x6xi32> {
  %m = linalg.matmul ins(%a, %b : tensor<5x7xi32>, tensor<7x6xi32>) outs(%c : tensor<5x6xi32>) -> tensor<5x6xi32>
  %d = linalg.div ins(%c, %m : tensor<5x6xi32>, tensor<5x6xi32>) outs(%c : tensor<5x6xi32>) -> tensor<5x6xi32>
  return %d : tensor<5x6xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %copy, %rest = transform.graft.structured.group_epilogue %m {multiples = [4, 4], reduction_multiple = 8} : (!op) -> (!op, !op)
    transform.yield
  }
}
