// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

func.func private @g(f32) -> f32
func.func private @wide(f64) -> f64
func.func @f(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %other = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected one insertion point, got 3}}
    %call = transform.graft.func.cast_and_call @g before %other : (!op) -> !op
    transform.yield
  }
}

// -----

func.func private @g(f32) -> f32
func.func private @wide(f64) -> f64
func.func @f(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected a function either by name or by handle}}
    %call = transform.graft.func.cast_and_call before %exp : (!op) -> !op
    transform.yield
  }
}

// -----

func.func private @g(f32) -> f32
func.func private @wide(f64) -> f64
func.func @f(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected only type conversions in the region, got 'transform.yield'}}
    %call = transform.graft.func.cast_and_call @g before %exp { transform.yield } : (!op) -> !op
    transform.yield
  }
}

// -----

func.func private @g(f32) -> f32
func.func private @wide(f64) -> f64
func.func @f(%x: f32) -> f32 {
  // expected-note @below {{when applied to this op}}
  %y = math.exp %x : f32
  return %y : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %other = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected a handle to one 'func.func'}}
    %call = transform.graft.func.cast_and_call %other before %exp : (!op, !op) -> !op
    transform.yield
  }
}

// -----

func.func private @g(f32) -> f32
func.func private @wide(f64) -> f64
func.func @f(%x: f32) -> f32 {
  // expected-note @below {{when applied to this op}}
  %y = math.exp %x : f32
  return %y : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected the function @h in the symbol table around the call}}
    %call = transform.graft.func.cast_and_call @h before %exp : (!op) -> !op
    transform.yield
  }
}

// -----

func.func private @g(f32) -> f32
func.func private @wide(f64) -> f64
func.func @f(%x: f32) -> f32 {
  // expected-note @below {{when applied to this op}}
  %y = math.exp %x : f32
  return %y : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected the inputs and outputs of '(f32) -> f32', got 0 and 0}}
    %call = transform.graft.func.cast_and_call @g before %exp : (!op) -> !op
    transform.yield
  }
}

// -----

func.func private @g(f32) -> f32
func.func private @wide(f64) -> f64
func.func @f(%x: f32) -> f32 {
  %y = math.exp %x : f32
  // expected-note @below {{when applied to this op}}
  return %y : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %other = transform.structured.match ops{["func.return"]} in %root : (!op) -> !op
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected a place that can hold a call, got one after 'func.return'}}
    %call = transform.graft.func.cast_and_call @g after %other : (!op) -> !op
    transform.yield
  }
}

// -----

func.func private @g(f32) -> f32
func.func private @wide(f64) -> f64
func.func @f(%x: f32) -> f32 {
  // expected-note @below {{when applied to this op}}
  %y = math.exp %x : f32
  return %y : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected a conversion from 'f32' to 'f64', got none}}
    %call = transform.graft.func.cast_and_call @wide(%y) -> %y after %exp : (!op, !transform.any_value, !transform.any_value) -> !op
    transform.yield
  }
}

// -----

func.func private @g(f32) -> f32
func.func private @wide(f64) -> f64
func.func @f(%x: f32) -> f32 {
  // expected-note @below {{when applied to this op}}
  // expected-note @below {{this one is not}}
  %y = math.exp %x : f32
  return %y : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected inputs that are defined before the call}}
    %call = transform.graft.func.cast_and_call @g(%y) -> %y before %exp : (!op, !transform.any_value, !transform.any_value) -> !op
    transform.yield
  }
}

// -----

func.func private @pair() -> (f32, f32)
func.func @f(%x: f32) {
  // expected-note @below {{when applied to this op}}
  %y = math.exp %x : f32
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %twice = transform.merge_handles %exp, %exp : !op
    %y = transform.get_result %twice[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected distinct outputs, got one twice}}
    %call = transform.graft.func.cast_and_call @pair -> %y before %exp : (!op, !transform.any_value) -> !op
    transform.yield
  }
}

// -----

func.func private @g() -> index
func.func @f(%m: memref<4xf32>) {
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %one = arith.constant 1 : index
    // expected-note @below {{this one cannot}}
    %x = affine.load %m[symbol(%one)] : memref<4xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %one = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    %y = transform.get_result %one[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected users of the outputs that can take the results of the call}}
    %call = transform.graft.func.cast_and_call @g -> %y after %one : (!op, !transform.any_value) -> !op
    transform.yield
  }
}

// -----

func.func private @g()
func.func @f(%v: vector<4xf32>, %mask: vector<4xi1>) {
  // expected-note @below {{when applied to this op}}
  %r = vector.mask %mask { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %sum = transform.structured.match ops{["vector.reduction"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be next to a call, got 'vector.reduction'}}
    %call = transform.graft.func.cast_and_call @g before %sum : (!op) -> !op
    transform.yield
  }
}

// -----

func.func private @g(index) -> index
func.func @f(%m: memref<64xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %first = affine.apply affine_map<(i) -> (i * 4)>(%i) {target}
    %second = affine.apply affine_map<(i) -> (i + 1)>(%first)
    // expected-note @below {{the affine op}}
    affine.store %x, %m[%second] : memref<64xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %in = transform.get_operand %t[0] : (!op) -> !transform.any_value
    %out = transform.get_result %t[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected results that need not stay affine symbols}}
    transform.graft.func.cast_and_call @g(%in) -> %out after %t
      : (!op, !transform.any_value, !transform.any_value) -> !op
    transform.yield
  }
}

// -----

func.func private @g() -> index
func.func @f(%a: memref<64xf32>, %n: index, %x: f32) {
  %k = arith.addi %n, %n {old} : index
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %j = affine.apply affine_map<(d)[s] -> (d + s)>(%i)[%k] {target}
    // expected-note @below {{the affine op}}
    affine.store %x, %a[%j] : memref<64xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {old} in %root : (!op) -> !op
    %y = transform.get_result %source[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected results that need not stay affine symbols}}
    %call = transform.graft.func.cast_and_call @g -> %y before %t : (!op, !transform.any_value) -> !op
    transform.yield
  }
}

// -----

func.func private @g() -> memref<?xf32>
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %b = memref.alloc(%n) {old, target} : memref<?xf32>
    %d = memref.dim %b, %c0 : memref<?xf32>
    // expected-note @below {{the affine op}}
    affine.for %j = 0 to %d {
    }
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {old} in %root : (!op) -> !op
    %y = transform.get_result %source[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected results that need not stay affine symbols}}
    %call = transform.graft.func.cast_and_call @g -> %y before %t : (!op, !transform.any_value) -> !op
    transform.yield
  }
}

// -----

func.func private @g() -> f32
func.func @f(%m: vector<4xi1>, %v: vector<4xf32>) -> f32 {
  // expected-note @below {{this one cannot}}
  // expected-note @below {{when applied to this op}}
  %r = vector.mask %m {
    vector.reduction <add>, %v {old} : vector<4xf32> into f32
  } {target} : vector<4xi1> -> f32
  return %r : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {old} in %root : (!op) -> !op
    %y = transform.get_result %source[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected users of the outputs that can take the results of the call}}
    %call = transform.graft.func.cast_and_call @g -> %y before %t : (!op, !transform.any_value) -> !op
    transform.yield
  }
}

// -----

func.func private @g() -> index
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %size = arith.addi %n, %n {old} : index
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %b = memref.alloc(%size) {target} : memref<?xf32>
    %d = memref.dim %b, %c0 : memref<?xf32>
    // expected-note @below {{the affine op}}
    affine.for %j = 0 to %d {
    }
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %source = transform.structured.match attributes {old} in %root : (!op) -> !op
    %y = transform.get_result %source[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected results that need not stay affine symbols}}
    %call = transform.graft.func.cast_and_call @g -> %y before %t : (!op, !transform.any_value) -> !op
    transform.yield
  }
}
