// RUN: graft-opt %s --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --split-input-file --verify-diagnostics

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{expected a body with one argument, got 2}}
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op, %more: !op):
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!n = !transform.param<i64>
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{expected the body's argument to be a handle}}
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !n):
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{expected only matching ops in the body, got 'transform.annotate'}}
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-note @below {{it lacks MatchOpInterface}}
      transform.annotate %it "seen" : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected one operand for each of the matcher's 0 results, got 1}}
      transform.graft.match.structured.yield %it : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!n = !transform.param<i64>
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %0 = transform.graft.match.structured %root : (!op) -> !n {
    ^bb0(%it: !op):
      // expected-error @below {{expected operand #0 to be a param, as the matcher's result is}}
      transform.graft.match.structured.yield %it : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!n = !transform.param<i64>
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{expected to stand directly in 'transform.graft.match.structured'}}
    transform.graft.match.structured.rank %root : (!op) -> !n
    transform.yield
  }
}

// -----

!op = !transform.any_op
!n = !transform.param<i64>
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected the argument of the matcher's body as its operand}}
      transform.graft.match.structured.rank %root : (!op) -> !n
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected one of 'reduction_position', 'passthrough', 'elementwise' and 'contraction', got 0}}
      transform.graft.match.structured.body %it : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected two op names in 'contraction', got 1}}
      transform.graft.match.structured.body %it {contraction = ["arith.mulf"]} : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected 'parallel' or 'reduction', got both}}
      transform.graft.match.structured.dim %it[0] {parallel, reduction} : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected positions, in brackets or in params(...)}}
      transform.graft.match.structured.dim %it : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!n = !transform.param<i64>
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      %p = transform.param.constant 0 -> !n
      // expected-error @below {{expected positions in brackets or in params(...), got both}}
      transform.graft.match.structured.dim %it[all] params(raw_dim_list = %p : !n) : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{to be unique}}
      transform.graft.match.structured.dim %it[0, 0] : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected 'permutation' or 'projected_permutation', got both}}
      transform.graft.match.structured.init %it[0] {permutation, projected_permutation} : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!value = !transform.any_value
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected one position to capture, got 2}}
      transform.graft.match.structured.input %it[0, 1] : (!op) -> !value
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!value = !transform.any_value
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected a position, in brackets or in params(...)}}
      transform.graft.match.structured.result %it : (!op) -> !value
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected 'any' or 'single', got both}}
      transform.graft.match.structured.result %it[0] any single : (!op) -> !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.match.structured %root : !op {
    ^bb0(%it: !op):
      // expected-error @below {{expected a handle with 'any' or 'single', and a value handle without}}
      transform.graft.match.structured.result %it[0] : (!op) -> !op
    }
    transform.yield
  }
}
