// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// The name is taken, and constant indices are copied.
// CHECK: func @[[LOOP:main_[0-9]+]](%{{.*}}: index, %{{.*}}: index, %{{.*}}: index) -> index
// CHECK-COUNT-3: arith.constant
// CHECK: scf.for
// CHECK: func @[[IF:main_[0-9]+]](%{{.*}}: index, %{{.*}}: i1)
// CHECK: func @main()
// CHECK: scf.execute_region
// CHECK-NEXT: func.call @[[LOOP]]
// CHECK: func.call @[[IF]]
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %sum = scf.for %i = %c0 to %c4 step %c1 iter_args(%so_far = %c0) -> index {
    %next = arith.addi %so_far, %i : index
    scf.yield %next : index
  } {target}
  %true = arith.constant true
  // OUT: 6
  scf.if %true {
    vector.print %sum : index
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %function, %call = transform.loop.outline %t {func_name = "main"} : (!op) -> (!op, !op)
    transform.yield
  }
}
