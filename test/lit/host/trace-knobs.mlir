// Steps that only define params share a line, which comes before the next step runs.
// RUN: graft-opt %s --graft-interpreter='knobs={rows = 8}' --graft-trace -o /dev/null 2>&1 | FileCheck %s
// CHECK: #1-3 {{.*}} ok transform.tune.knob [] -> [1] at {{.*}}: rows = 8, label = "a\0Ab", sizes = [2, 4]{{$}}
// CHECK-NEXT: #4-5 {{.*}} ok transform.param.constant {{.*}}: 16, 32{{$}}
// CHECK-NEXT: remark: 8
// CHECK: #6 {{.*}} transform.debug.emit_param_as_remark
// CHECK-NEXT: #7 {{.*}} transform.tune.knob {{.*}}: inner = 1{{$}}
// CHECK-NEXT: #8 {{.*}} transform.sequence
// CHECK-NEXT: #9 {{.*}} transform.tune.knob {{.*}}: last = true{{$}}

// Each of them still counts.
// RUN: graft-opt %s --graft-interpreter --graft-trace --graft-stop-after=2 -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STOP
// STOP: #1-2 {{.*}}: rows = 4, label = "a\0Ab"{{$}}
// STOP-NOT: #

!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %rows = transform.tune.knob<"rows"> = 4 from options = [4] -> !param
    %label = transform.tune.knob<"label"> = "a\nb" from options = ["a\nb"] -> !param
    %sizes = transform.tune.knob<"sizes"> = [2, 4] from options = [[2, 4]] -> !param
    %small = transform.param.constant 16 -> !param
    %large = transform.param.constant 32 -> !param
    transform.debug.emit_param_as_remark %rows : !param
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%same: !transform.any_op):
      %inner = transform.tune.knob<"inner"> = 1 from options = [1] -> !param
    }
    %last = transform.tune.knob<"last"> = true from options = [true] -> !param
    transform.yield
  }
}
