// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics -o /dev/null

func.func @f(%offset: memref<index>, %m: memref<64xf32>, %x: f32) {
  // expected-note @below {{when applied to this op}}
  %first = memref.load %offset[] {producer} : memref<index>
  affine.for %i = 0 to 4 {
    %at = affine.apply affine_map<(i)[first] -> (i + first)>(%i)[%first]
    affine.store %x, %m[%at] : memref<64xf32>
  } {container}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %producer = transform.structured.match attributes {producer} in %root : (!op) -> !op
    %container = transform.structured.match attributes {container} in %root : (!op) -> !op
    // expected-error @below {{it would be no affine symbol there}}
    transform.graft.structured.fuse_into_containing_op %producer into %container
      : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func private @first() -> index
func.func @f(%m: memref<64xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    // expected-note @below {{when applied to this op}}
    %first = arith.constant {target} 1 : index
    %at = affine.apply affine_map<(i)[first] -> (i + first)>(%i)[%first]
    affine.store %x, %m[%at] : memref<64xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func private @first() -> index
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be replaced by this one}}
    transform.graft.structured.replace %t {
      %first = func.call @first() : () -> index
    } : (!op) -> !op
    transform.yield
  }
}
