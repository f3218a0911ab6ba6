// A kernel that is written by hand, and so needs no schedule.
func.func @twice(%x: memref<8xf32>) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%nx = %c8, %ny = %c1, %nz = %c1) {
    %old = memref.load %x[%i] : memref<8xf32>
    %new = arith.addf %old, %old : f32
    memref.store %new, %x[%i] : memref<8xf32>
    gpu.terminator
  }
  return
}
