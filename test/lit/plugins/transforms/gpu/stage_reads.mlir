// RUN: graft-opt %s --split-input-file --transform-interpreter | FileCheck %s
// RUN: %{stock-gpu} %s --split-input-file --transform-interpreter | FileCheck %s

// A tile that is read down its columns is stored transposed, with longer rows.
!op = !transform.any_op
// CHECK: memref.global "private" @tile : memref<8x68xf32, #gpu.address_space<workgroup>> = uninitialized {alignment = 16 : i64}
// CHECK: %[[TILE:.+]] = memref.get_global @tile
// CHECK-COUNT-4: vector.transfer_read %arg0{{.*}}, %arg3 {{.*}}vector<1x4xf32>
// CHECK-NEXT: gpu.barrier
// CHECK-COUNT-4: vector.transfer_write %{{.+}}, %[[TILE]]
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: scf.for
// CHECK: vector.transfer_read %[[TILE]]{{.*}}in_bounds = [true, true]
func.func @f(%a: memref<?x?xf32>, %out: memref<?x?xf32>, %n: index, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %row = affine.apply affine_map<(b, t) -> ((b * 32 + t) * 2)>(%bx, %tx)
    scf.for %k = %c0 to %c8 step %c1 {
      %v = vector.transfer_read %a[%row, %k], %zero : memref<?x?xf32>, vector<2x1xf32>
      vector.transfer_write %v, %out[%row, %k] : vector<2x1xf32>, memref<?x?xf32>
    }
    gpu.terminator
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %l = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.graft.gpu.stage_reads %l : !op
    transform.yield
  }
}
