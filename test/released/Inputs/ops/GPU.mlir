!op = !transform.any_op
func.func @f(%out: memref<4x8xindex>) {
  scf.forall (%i, %j) in (4, 8) {
    memref.store %i, %out[%i, %j] : memref<4x8xindex>
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    transform.graft.gpu.assign_mapping %loop to "blocks" : !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<4xf32>, %x: vector<4xf32>, %pad: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %k = %c0 to %c8 step %c1 {
    %old = vector.transfer_read %a[%c0], %pad {in_bounds = [true]} : memref<4xf32>, vector<4xf32>
    %new = arith.addf %old, %x : vector<4xf32>
    vector.transfer_write %new, %a[%c0] {in_bounds = [true]} : vector<4xf32>, memref<4xf32>
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.gpu.hoist_transfers %f : !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<8xf32>, %x: f32) {
  scf.forall (%i) in (8) {
    memref.store %x, %a[%i] : memref<8xf32>
  } {mapping = [#gpu.block<x>]}
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %store = transform.structured.match ops{["memref.store"]} in %root : (!op) -> !op
    %barrier = transform.graft.gpu.insert_barrier after %store : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @clear(%a: memref<8x4xf32>, %zero: f32) {
  scf.forall (%i, %j) in (8, 4) {
    memref.store %zero, %a[%i, %j] : memref<8x4xf32>
  } {mapping = [#gpu.block<y>, #gpu.block<x>]}
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %launch = transform.graft.gpu.map_forall_to_blocks %f generate_gpu_launch : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @clear(%a: memref<8x32xf32>, %zero: f32) {
  scf.forall (%i) in (8) {
    scf.forall (%j) in (32) {
      memref.store %zero, %a[%i, %j] : memref<8x32xf32>
    } {mapping = [#gpu.thread<x>]}
  } {mapping = [#gpu.block<x>]}
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %grid = transform.graft.gpu.map_forall_to_blocks %f generate_gpu_launch : (!op) -> !op
    %launch = transform.graft.gpu.map_nested_forall_to_threads %grid : (!op) -> !op
    transform.yield
  }
}
// -----
!op = !transform.any_op
func.func @f(%a: memref<32x8xf32>, %out: memref<32x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %zero = arith.constant 0.0 : f32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    scf.for %k = %c0 to %c8 step %c1 {
      %v = vector.transfer_read %a[%tx, %k], %zero : memref<32x8xf32>, vector<1xf32>
      vector.transfer_write %v, %out[%tx, %k] : vector<1xf32>, memref<32x8xf32>
    }
    gpu.terminator
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.graft.gpu.stage_reads %loop : !op
    transform.yield
  }
}
