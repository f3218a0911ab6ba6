// RUN: graft-opt %s --split-input-file --graft-interpreter | FileCheck %s

// Equal layers share a function, which takes along the fill and the epilogue. The tile fills the
// registers that the attribute describes.
// CHECK-LABEL: func.func @layers
// CHECK-NEXT:    arith.constant
// CHECK-NEXT:    call @[[KERNEL:graft.panels.[0-9a-f]+]](
// CHECK-NEXT:    call @[[KERNEL]](
// CHECK-NEXT:    return
// CHECK:       func.func private @[[KERNEL]](
// CHECK:         scf.parallel
// CHECK:         -> (vector<8xf32>{{(, vector<8xf32>){11}\)}}
// CHECK:         math.absf {{.*}} : vector<8xf32>
// CHECK-NOT:   @graft.panels
!m = memref<96x96xf32>
module attributes {transform.with_named_sequence,
                   graft.cpu = {vector_bytes = 32, vector_registers = 16}} {
  func.func @layers(%a: !m, %w: !m, %b: !m, %c: !m) {
    %zero = arith.constant 0.0 : f32
    %first = memref.alloc() : !m
    linalg.fill ins(%zero : f32) outs(%first : !m)
    linalg.matmul ins(%a, %w : !m, !m) outs(%first : !m)
    linalg.abs ins(%first : !m) outs(%b : !m)
    %second = memref.alloc() : !m
    linalg.fill ins(%zero : f32) outs(%second : !m)
    linalg.matmul ins(%b, %w : !m, !m) outs(%second : !m)
    linalg.abs ins(%second : !m) outs(%c : !m)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.kernel.multiply_panels %ops {threads = 2} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// Dense loops count as one, even with dynamic extents. A lane that is off does not divide by zero.
// CHECK-LABEL: func.func private @graft.loops.
// CHECK:         arith.divsi {{.*}} : vector<8xi32>
// CHECK:         vector.maskedload
// CHECK:         %[[SAFE:.*]] = arith.select
// CHECK:         arith.divsi %{{.*}}, %[[SAFE]] : vector<4xi32>
// CHECK:         vector.maskedstore
module attributes {transform.with_named_sequence} {
  func.func @divide(%a: memref<?x?xi32>, %b: memref<?x?xi32>, %c: memref<?x?xi32>) {
    linalg.div ins(%a, %b : memref<?x?xi32>, memref<?x?xi32>) outs(%c : memref<?x?xi32>)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.kernel.vectorize_loops %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// A reduction that is not associative stays in order.
// CHECK-LABEL: func.func private @graft.loops.
// CHECK-NOT:     vector
// CHECK:         arith.subf {{.*}} : f32
module attributes {transform.with_named_sequence} {
  func.func @alternate(%a: memref<64xf32>, %b: memref<f32>) {
    linalg.reduce ins(%a : memref<64xf32>) outs(%b : memref<f32>) dimensions = [0]
      (%x: f32, %sofar: f32) {
        %next = arith.subf %x, %sofar : f32
        linalg.yield %next : f32
      }
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.kernel.vectorize_loops %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
