// RUN: graft-opt %s --graft-interpreter --graft-trace -o /dev/null 2>&1 | FileCheck %s --check-prefix=TRACE
// TRACE: #1 {{.*}} ms ok transform.graft.structured.match [1] -> [1] at {{.*}}trace.mlir:[[#]]:10
// TRACE-NEXT: #2 {{.*}} EMPTY transform.graft.structured.match [1] -> [0]
// TRACE-NEXT: #3 {{.*}} ok transform.graft.structured.tile_using_for [1] -> [1, 1]
// TRACE-NEXT: #4 {{.*}} SUPPRESSED transform.graft.structured.tile_using_for {{.*}}: expected the tile size
// TRACE-NEXT: #5 {{.*}} ok transform.sequence
// TRACE-NEXT: #6 {{.*}} ok transform.annotate [1] -> [] at {{.*}}:5{{$}}
// TRACE-NOT: #

// Only the function that a step changes shows, and renumbered values are no change.
// RUN: graft-opt %s --graft-interpreter --graft-diff -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DIFF --implicit-check-not=untouched --implicit-check-not='{{^[-+] *return}}'
// DIFF: #3 {{.*}}tile_using_for
// DIFF-NEXT: @@ @f
// DIFF: {{^}}- %0 = linalg.exp
// DIFF: {{^}}+ {{.*}} = scf.for
// DIFF: #6
// DIFF: {{^}}+ } {marked}

// RUN: graft-opt %s --graft-interpreter --graft-stop-after=4 | FileCheck %s --check-prefix=STOP
// STOP: scf.for
// STOP-NOT: {marked}
// RUN: graft-opt %s --graft-interpreter --graft-stop-after=0 | not grep 'scf.for '

// RUN: graft-opt %s --graft-interpreter --graft-stop-after=7 2>&1 | grep 'warning: .* only 6 steps'
// RUN: graft-opt %s --graft-trace 2>&1 | grep 'warning: no step was seen'

// RUN: not graft-opt %s --graft-interpreter=adopt=false --graft-trace 2>&1 | grep '#3 .*tile_using_for .* (no twin)'

// Upstream's op takes a negative size.
// RUN: not graft-opt %s --graft-interpreter=adopt=false --graft-verify-each 2>&1 | FileCheck %s --check-prefix=VERIFY
// VERIFY: error: step #4, 'transform.structured.tile_using_for', left invalid IR
// RUN: graft-opt %s --graft-interpreter --graft-verify-each -o /dev/null

// Steps are counted across a config's stages, and stopping prints IR.
// RUN: graft-opt %{source}/configs/examples/linear_relu.mlir --config=cuda --graft-stop-after=30 --graft-trace 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CONFIG --implicit-check-not="stage 'map'"
// CONFIG: ok stage 'prepare/signature'
// CONFIG: ok stage 'tile/fuse/decompose'
// CONFIG: transform.tune.knob {{.*}}: threads = 256, vector_bytes = 16,
// CONFIG: {{[#-]}}30 {{.*}} ms
// CONFIG: stage 'tile/kernels'
// CONFIG: func.func @linear_relu

func.func private @untouched()

func.func @f(%a: tensor<8xf32>) -> tensor<8xf32> {
  %e = linalg.exp ins(%a : tensor<8xf32>) outs(%a : tensor<8xf32>) -> tensor<8xf32>
  return %e : tensor<8xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %none = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %e tile_sizes [4] : (!op) -> (!op, !op)
    transform.sequence %tile : !op failures(suppress) {
    ^bb0(%same: !op):
      %t, %l = transform.structured.tile_using_for %same tile_sizes [-2] : (!op) -> (!op, !op)
    }
    transform.annotate %loop "marked" : !op
    transform.yield
  }
}
