// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s

!descriptor = !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>

// CHECK: ( 9, 1 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %ones = arith.constant dense<1> : vector<2xi32>
  %a = memref.alloca() : memref<2xi32>
  %fields = builtin.unrealized_conversion_cast %a : memref<2xi32> to !descriptor
  %pointer = llvm.extractvalue %fields[1] : !descriptor
  vector.transfer_write %ones, %a[%c0] {in_bounds = [true]} : vector<2xi32>, memref<2xi32>
  llvm.store %nine, %pointer : i32, !llvm.ptr
  %v = vector.transfer_read %a[%c0], %nine {in_bounds = [true]} : memref<2xi32>, vector<2xi32>
  vector.print %v : vector<2xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.memref.erase_dead_alloc_and_stores %f : (!op) -> ()
    transform.yield
  }
}
