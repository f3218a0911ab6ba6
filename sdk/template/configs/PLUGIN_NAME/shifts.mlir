!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // The products that the step refuses stay as they are.
    transform.sequence %root : !op failures(suppress) {
    ^bb0(%module: !op):
      %products = transform.structured.match ops{["arith.muli"]} in %module : (!op) -> !op
      %shifts = transform.plugin_name.mul_to_shift %products : (!op) -> !op
    }
    transform.yield
  }
}
