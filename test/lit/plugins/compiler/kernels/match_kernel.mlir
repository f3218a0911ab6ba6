// RUN: graft-opt %s --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-linalg} %s --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
func.func @f(%a: memref<2x8xf32>, %b: memref<8x3xf32>, %c: memref<2x3xf32>, %v: memref<8xf32>,
             %s: memref<2xf32>, %d: memref<?x?xf32>, %e: memref<?xf32>) {
  // expected-remark @below {{contraction}}
  // expected-remark @below {{any}}
  linalg.matmul ins(%a, %b : memref<2x8xf32>, memref<8x3xf32>) outs(%c : memref<2x3xf32>)
  // expected-remark @below {{groups}}
  // expected-remark @below {{any}}
  linalg.matvec ins(%a, %v : memref<2x8xf32>, memref<8xf32>) outs(%s : memref<2xf32>)
  // expected-remark @below {{any}}
  linalg.reduce { arith.subf } ins(%a : memref<2x8xf32>) outs(%s : memref<2xf32>) dimensions = [1]
  // expected-remark @below {{groups}}
  // expected-remark @below {{any}}
  linalg.reduce { arith.addf } ins(%d : memref<?x?xf32>) outs(%e : memref<?xf32>) dimensions = [0]
  linalg.exp ins(%s : memref<2xf32>) outs(%s : memref<2xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @contraction(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_contraction %op {min_rows = 2, min_columns = 3} : (!op) -> ()
    transform.yield %op : !op
  }
  transform.named_sequence @groups(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_reduction %op {min_depth = 8, max_columns = 3} : (!op) -> ()
    transform.yield %op : !op
  }
  transform.named_sequence @any(%op: !op {transform.readonly}) -> !op {
    transform.graft.kernel.match_reduction %op {in_order} : (!op) -> ()
    transform.yield %op : !op
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %contraction = transform.collect_matching @contraction in %root : (!op) -> !op
    transform.debug.emit_remark_at %contraction, "contraction" : !op
    %groups = transform.collect_matching @groups in %root : (!op) -> !op
    transform.debug.emit_remark_at %groups, "groups" : !op
    %any = transform.collect_matching @any in %root : (!op) -> !op
    transform.debug.emit_remark_at %any, "any" : !op
    transform.yield
  }
}
