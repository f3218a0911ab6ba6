// RUN: graft-opt %s --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-linalg} %s --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op

// expected-remark @below {{the target itself}}
func.func @f(%x: f32, %y: f64, %n: index, %t: tensor<4xf32>) {
  // expected-remark @below {{either name}}
  // expected-remark @below {{all f32}}
  %a = arith.addf %x, %x {ops = 1} : f32
  // expected-remark @below {{either name}}
  // expected-remark @below {{gives f64}}
  // expected-remark @below {{attribute called ops}}
  %b = arith.mulf %y, %y {ops = 2} : f64
  // expected-remark @below {{loop}}
  scf.for %i = %n to %n step %n {
    // expected-remark @below {{linalg}}
    // expected-remark @below {{tiling}}
    // expected-remark @below {{listed types}}
    %c = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  }
  // expected-remark @below {{tiling}}
  %d = linalg.softmax dimension(0) ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.graft.structured.match attributes {sym_name = "f"} in %root : (!op) -> !op
    %0 = transform.graft.structured.match ops{["func.func"]} in %f : (!op) -> !op
    transform.debug.emit_remark_at %0, "the target itself" : !op
    %1 = transform.graft.structured.match ops{["arith.addf", "arith.mulf"]} in %f : (!op) -> !op
    transform.debug.emit_remark_at %1, "either name" : !op
    %2 = transform.graft.structured.match interface{LinalgOp} in %f : (!op) -> !op
    transform.debug.emit_remark_at %2, "linalg" : !op
    %3 = transform.graft.structured.match interface{TilingInterface} in %f : (!op) -> !op
    transform.debug.emit_remark_at %3, "tiling" : !op
    %4 = transform.graft.structured.match interface{LoopLikeInterface} in %f : (!op) -> !op
    transform.debug.emit_remark_at %4, "loop" : !op
    %5 = transform.graft.structured.match attributes {ops = 2} in %f : (!op) -> !op
    transform.debug.emit_remark_at %5, "attribute called ops" : !op
    %6 = transform.graft.structured.match filter_result_type = f64 in %f : (!op) -> !op
    transform.debug.emit_remark_at %6, "gives f64" : !op
    %7 = transform.graft.structured.match ops{["arith.addf", "arith.mulf"]}
      filter_operand_types = [f32] in %f : (!op) -> !op
    transform.debug.emit_remark_at %7, "all f32" : !op
    %8 = transform.graft.structured.match interface{TilingInterface}
      filter_operand_types = [f32, tensor<4xf32>] in %f : (!op) -> !op
    transform.debug.emit_remark_at %8, "listed types" : !op
    %9 = transform.graft.structured.match ops{["scf.while"]} in %f : (!op) -> !op
    transform.debug.emit_remark_at %9, "nothing" : !op
    transform.yield
  }
}
