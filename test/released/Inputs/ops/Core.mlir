!op = !transform.any_op
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %any = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %typed = transform.graft.cast %any : !op to !transform.op<"func.func">
    transform.yield
  }
}
// -----
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %tile = transform.param.constant 64 -> !transform.any_param
    %part = transform.param.constant 8 -> !transform.any_param
    transform.graft.param.require_multiple %tile of %part, "a part must divide its tile"
      : !transform.any_param, !transform.any_param
    transform.yield
  }
}
