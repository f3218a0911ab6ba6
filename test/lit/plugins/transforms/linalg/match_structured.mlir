// RUN: graft-opt %s --split-input-file | graft-opt --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file | FileCheck %s
// With upstream's names, the matchers are adopted. Only twins take params.
// RUN: sed '/^\/\/ Params/,/^\/\/ ---/d; s/transform\.graft\./transform./' %s \
// RUN:   | graft-opt --graft-interpreter --split-input-file | FileCheck %s --check-prefix=ADOPTED

// Each matcher marks the ops that it accepts.

// CHECK-LABEL: func @bodies
// CHECK: linalg.matmul {contraction, reduction} ins
// CHECK: linalg.copy {elementwise, passthrough} ins
// CHECK: linalg.exp {elementwise} ins
// CHECK: linalg.generic
// CHECK-SAME: attrs = {reduction, second}
// CHECK: linalg.generic
// CHECK-SAME: attrs = {kept}
// ADOPTED: linalg.matmul {contraction, reduction} ins
!op = !transform.any_op
!t = tensor<4x4xf32>
!s = tensor<f32>
#all = affine_map<(i, j) -> (i, j)>
#none = affine_map<(i, j) -> ()>
func.func @bodies(%t: !t, %s: !s) {
  %0 = linalg.matmul ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  %1 = linalg.copy ins(%t : !t) outs(%t : !t) -> !t
  %2 = linalg.exp ins(%t : !t) outs(%t : !t) -> !t
  %3:2 = linalg.generic {indexing_maps = [#all, #none, #none], iterator_types = ["reduction", "reduction"]}
      ins(%t : !t) outs(%s, %s : !s, !s) {
  ^bb0(%x: f32, %sum: f32, %max: f32):
    %a = arith.addf %sum, %x : f32
    %b = arith.maximumf %max, %x : f32
    linalg.yield %a, %b : f32, f32
  } -> (!s, !s)
  // The body yields an argument, so no op stands where a combiner is looked for.
  %4 = linalg.generic {indexing_maps = [#all, #all, #none], iterator_types = ["reduction", "reduction"]}
      ins(%t, %t : !t, !t) outs(%s : !s) attrs = {kept} {
  ^bb0(%x: f32, %y: f32, %old: f32):
    linalg.yield %old : f32
  } -> !s
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @contraction(%any: !op {transform.readonly}) -> !op {
    %r = transform.graft.match.structured %any : (!op) -> !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.body %it {contraction = ["arith.mulf", "arith.addf"]} : !op
      transform.graft.match.structured.yield %it : !op
    }
    transform.yield %r : !op
  }
  transform.named_sequence @reduction(%any: !op {transform.readonly}) -> !op {
    transform.graft.match.structured %any : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.body %it {reduction_position = 0} : !op
    }
    transform.yield %any : !op
  }
  transform.named_sequence @second(%any: !op {transform.readonly}) -> !op {
    transform.graft.match.structured %any : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.body %it {reduction_position = 1} : !op
    }
    transform.yield %any : !op
  }
  transform.named_sequence @elementwise(%any: !op {transform.readonly}) -> !op {
    transform.graft.match.structured %any : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.body %it {elementwise} : !op
    }
    transform.yield %any : !op
  }
  transform.named_sequence @passthrough(%any: !op {transform.readonly}) -> !op {
    transform.graft.match.structured failures(propagate) %any : !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.body %it {passthrough} : !op
    }
    transform.yield %any : !op
  }
  transform.named_sequence @mark(%op: !op {transform.readonly}) {
    transform.annotate %op "passthrough" : !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %0 = transform.collect_matching @contraction in %root : (!op) -> !op
    transform.annotate %0 "contraction" : !op
    %1 = transform.collect_matching @reduction in %root : (!op) -> !op
    transform.annotate %1 "reduction" : !op
    %2 = transform.collect_matching @second in %root : (!op) -> !op
    transform.annotate %2 "second" : !op
    %3 = transform.collect_matching @elementwise in %root : (!op) -> !op
    transform.annotate %3 "elementwise" : !op
    %4 = transform.foreach_match in %root @passthrough -> @mark : (!op) -> !op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @captures
// CHECK: linalg.fill {init} ins
// CHECK: linalg.matmul {bits = 16 : i64, first = -9223372036854775808 : i64, inits = 1 : i64,
// CHECK-SAME: inputs = 2 : i64, k = 2 : i64, last = 6 : i64, map = #{{.*}}, middle = 8 : i64,
// CHECK-SAME: n = 1 : i64, rank = 3 : i64, result}
// CHECK: return {user}
!op = !transform.any_op
!n = !transform.param<i64>
!value = !transform.any_value
func.func @captures(%a: tensor<?x6xf16>, %b: tensor<6x8xf16>, %c: tensor<?x8xf32>, %zero: f32) -> tensor<?x8xf32> {
  %0 = linalg.fill ins(%zero : f32) outs(%c : tensor<?x8xf32>) -> tensor<?x8xf32>
  %1 = linalg.matmul ins(%a, %b : tensor<?x6xf16>, tensor<6x8xf16>) outs(%0 : tensor<?x8xf32>) -> tensor<?x8xf32>
  return %1 : tensor<?x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %r:13 = transform.graft.match.structured %op
        : (!op) -> (!n, !n, !n, !n, !n, !n, !n, !n, !n, !transform.affine_map, !op, !op, !value) {
    ^bb0(%it: !op):
      %rank = transform.graft.match.structured.rank %it : (!op) -> !n
      %inputs = transform.graft.match.structured.num_inputs %it : (!op) -> !n
      %inits = transform.graft.match.structured.num_inits %it : (!op) -> !n
      %first = transform.graft.match.structured.dim %it[0] : (!op) -> !n
      %middle = transform.graft.match.structured.dim %it[except(0, -1)] {parallel} : (!op) -> !n
      %last = transform.graft.match.structured.dim %it[-1] {reduction} : (!op) -> !n
      transform.graft.match.structured.input %it[all] {projected_permutation} : !op
      %lhs = transform.graft.match.structured.input %it[0] : (!op) -> !value
      %bits = transform.graft.match.structured.elemental_bitwidth %lhs : (!value) -> !n
      %b, %m, %n, %k = transform.graft.match.structured.classify_contraction_dims %it : (!op) -> (!n, !n, !n, !n)
      %map = transform.graft.match.structured.input %it[-1] : (!op) -> !transform.affine_map
      %init = transform.graft.match.structured.init %it[0] : (!op) -> !op
      %user = transform.graft.match.structured.result %it[-1] single : (!op) -> !op
      %result = transform.graft.match.structured.result %it[0] : (!op) -> !value
      transform.graft.match.structured.yield
        %rank, %inputs, %inits, %first, %middle, %last, %bits, %n, %k, %map, %init, %user, %result
        : !n, !n, !n, !n, !n, !n, !n, !n, !n, !transform.affine_map, !op, !op, !value
    }
    transform.annotate %op "rank" = %r#0 : !op, !n
    transform.annotate %op "inputs" = %r#1 : !op, !n
    transform.annotate %op "inits" = %r#2 : !op, !n
    transform.annotate %op "first" = %r#3 : !op, !n
    transform.annotate %op "middle" = %r#4 : !op, !n
    transform.annotate %op "last" = %r#5 : !op, !n
    transform.annotate %op "bits" = %r#6 : !op, !n
    transform.annotate %op "n" = %r#7 : !op, !n
    transform.annotate %op "k" = %r#8 : !op, !n
    transform.annotate %op "map" = %r#9 : !op, !transform.affine_map
    transform.annotate %r#10 "init" : !op
    transform.annotate %r#11 "user" : !op
    %definer = transform.get_defining_op %r#12 : (!value) -> !op
    transform.annotate %definer "result" : !op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @convolution
// CHECK: linalg.conv_1d_nwc_wcf {batch = 0 : i64, dilation = 3 : i64, {{.*}}, filter = 3 : i64,
// CHECK-SAME: image = 1 : i64, input = 4 : i64, output = 2 : i64, stride = 2 : i64,
!op = !transform.any_op
!n = !transform.param<i64>
!m = memref<?x?x?xf32>
func.func @convolution(%a: !m, %b: !m, %c: !m) {
  linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}
    ins(%a, %b : !m, !m) outs(%c : !m)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    %r:7 = transform.graft.match.structured %op : (!op) -> (!n, !n, !n, !n, !n, !n, !n) {
    ^bb0(%it: !op):
      %d:8 = transform.graft.match.structured.classify_convolution_dims %it
        : (!op) -> (!n, !n, !n, !n, !n, !n, !n, !n)
      transform.graft.match.structured.yield %d#0, %d#1, %d#2, %d#3, %d#4, %d#6, %d#7 : !n, !n, !n, !n, !n, !n, !n
    }
    transform.annotate %op "batch" = %r#0 : !op, !n
    transform.annotate %op "image" = %r#1 : !op, !n
    transform.annotate %op "output" = %r#2 : !op, !n
    transform.annotate %op "filter" = %r#3 : !op, !n
    transform.annotate %op "input" = %r#4 : !op, !n
    transform.annotate %op "stride" = %r#5 : !op, !n
    transform.annotate %op "dilation" = %r#6 : !op, !n
    transform.yield
  }
}

// -----

// Params give positions.

// CHECK-LABEL: func @params
// CHECK: linalg.matmul {depth = 6 : i64, map = #{{.*}}} ins
// CHECK: return {user}
!op = !transform.any_op
!n = !transform.param<i64>
func.func @params(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x8xf32>) outs(%c : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %0 : tensor<4x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    %r:3 = transform.graft.match.structured %op : (!op) -> (!n, !transform.affine_map, !op) {
    ^bb0(%it: !op):
      %b, %m, %n, %k = transform.graft.match.structured.classify_contraction_dims %it : (!op) -> (!n, !n, !n, !n)
      %depth = transform.graft.match.structured.dim %it params(raw_dim_list = %k : !n) {reduction} : (!op) -> !n
      transform.graft.match.structured.dim %it except params(raw_dim_list = %k : !n) {parallel} : !op
      transform.graft.match.structured.body %it params(reduction_position = %m : !n) : !op
      %map = transform.graft.match.structured.input %it params(raw_position_list = %n : !n)
        : (!op) -> !transform.affine_map
      %user = transform.graft.match.structured.result %it any params(position = %m) : (!op, !n) -> !op
      transform.graft.match.structured.yield %depth, %map, %user : !n, !transform.affine_map, !op
    }
    transform.annotate %op "depth" = %r#0 : !op, !n
    transform.annotate %op "map" = %r#1 : !op, !transform.affine_map
    transform.annotate %r#2 "user" : !op
    transform.yield
  }
}

// -----

// A suppressed refusal keeps what was defined before it. An op without loops
// passes every test on all of them.

// CHECK-LABEL: func @suppressed
// CHECK-SAME: attributes {outside}
// CHECK: linalg.fill {before, rank = 0 : i64} ins
!op = !transform.any_op
!n = !transform.param<i64>
func.func @suppressed(%x: f32, %m: memref<f32>) {
  linalg.fill ins(%x : f32) outs(%m : memref<f32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.graft.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %op = transform.graft.structured.match interface{LinalgOp} in %root : (!op) -> !op
    %r:4 = transform.graft.match.structured failures(suppress) %op : (!op) -> (!op, !op, !n, !op) {
    ^bb0(%it: !op):
      transform.graft.match.structured.dim %it[all] {reduction} : !op
      %rank = transform.graft.match.structured.rank %it : (!op) -> !n
      transform.graft.match.structured.dim %it[0] : !op
      %late = transform.get_parent_op %it : (!op) -> !op
      transform.graft.match.structured.yield %it, %f, %rank, %late : !op, !op, !n, !op
    }
    transform.annotate %r#0 "before" : !op
    transform.annotate %r#1 "outside" : !op
    transform.annotate %op "rank" = %r#2 : !op, !n
    transform.annotate %r#3 "late" : !op
    %none = transform.graft.match.structured failures(suppress) %f : (!op) -> !op {
    ^bb0(%it: !op):
      transform.graft.match.structured.yield %it : !op
    }
    transform.annotate %none "structured" : !op
    transform.yield
  }
}
