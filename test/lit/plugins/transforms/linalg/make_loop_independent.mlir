// RUN: graft-opt %s --transform-interpreter | FileCheck %s
// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --check-prefix=VALUE

// CHECK: %[[ALL:.*]] = tensor.pad %{{.*}} low[2] high[2]
// CHECK: tensor<2xi32> to tensor<6xi32>
// CHECK: tensor.extract_slice %[[ALL]][%{{.*}}] [4] [1]
// CHECK: %[[EMPTY:.*]] = tensor.empty() : tensor<2xi32>
// CHECK: tensor.extract_slice %[[EMPTY]][0] [%{{.*}}] [1]
// VALUE:      ( 1, 2, 9, 9 )
// VALUE-NEXT: ( 9, 1, 2, 9 )
// VALUE-NEXT: ( 9, 9, 1, 2 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %a = arith.constant dense<[1, 2]> : tensor<2xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    %rest = affine.apply affine_map<(i) -> (2 - i)>(%i)
    %p = tensor.pad %a low[%i] high[%rest] {
    ^bb0(%j: index):
      %nine = arith.constant 9 : i32
      tensor.yield %nine : i32
    } : tensor<2xi32> to tensor<4xi32>
    %v = vector.transfer_read %p[%c0], %zero : tensor<4xi32>, vector<4xi32>
    vector.print %v : vector<4xi32>
    %e = tensor.empty(%i) : tensor<?xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad", "tensor.empty"]} in %root : (!op) -> !op
    %slice = transform.graft.tensor.make_loop_independent %t {num_loops = 1} : (!op) -> !op
    transform.yield
  }
}
