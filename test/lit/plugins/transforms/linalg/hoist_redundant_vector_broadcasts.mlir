// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t
// RUN: graft-opt %s --test-transform-dialect-erase-schedule | %{run} > %t.before
// RUN: %{run} < %t | diff %t.before -

// CHECK-LABEL: func @row
// CHECK: %[[ROW:.*]] = vector.extract %arg0[1]
// CHECK-NEXT: %[[LAST:.*]] = scf.for {{.*}} = %[[ROW]]) -> (vector<2xi32>)
// CHECK: %[[WIDE:.*]] = vector.broadcast %[[LAST]]
// CHECK: arith.select %{{.*}}, %[[WIDE]], %arg0
func.func @row(%a: vector<2x2xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%v = %a) -> vector<2x2xi32> {
    %e = vector.extract %v[1] : vector<2xi32> from vector<2x2xi32>
    %u = arith.addi %e, %e : vector<2xi32>
    %b = vector.broadcast %u : vector<2xi32> to vector<2x2xi32>
    scf.yield %b : vector<2x2xi32>
  }
  vector.print %r : vector<2x2xi32>
  return
}

// CHECK-LABEL: func @swapped
// CHECK: scf.for
// CHECK-NEXT: vector.extract
func.func @swapped(%a: vector<2x2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%v = %a, %w = %a)
      -> (vector<2x2xi32>, vector<2x2xi32>) {
    %e = vector.extract %v[1] : vector<2xi32> from vector<2x2xi32>
    %b = vector.broadcast %e : vector<2xi32> to vector<2x2xi32>
    scf.yield %w, %b : vector<2x2xi32>, vector<2x2xi32>
  }
  vector.print %r#0 : vector<2x2xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %a = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
  call @row(%a, %c0) : (vector<2x2xi32>, index) -> ()
  call @row(%a, %c3) : (vector<2x2xi32>, index) -> ()
  call @swapped(%a) : (vector<2x2xi32>) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %0 = transform.graft.structured.hoist_redundant_vector_broadcasts %t : (!op) -> !op
    transform.yield
  }
}
