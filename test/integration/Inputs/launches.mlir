// Launches written by hand: out = (2 * in + table[1]) * scale, through three temporaries.

memref.global "private" constant @table : memref<4xf32> = dense<[1.0, 0.5, 3.0, 4.0]>

func.func @chain(%in: memref<?x3xf32>, %scale: f32, %out: memref<?x3xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %two = arith.constant 2.0 : f32
  %rows = memref.dim %in, %c0 : memref<?x3xf32>
  %out_rows = memref.dim %out, %c0 : memref<?x3xf32>
  %same = arith.cmpi eq, %rows, %out_rows : index
  cf.assert %same, "the rows differ"
  %count = affine.apply affine_map<()[n] -> (n * 3)>()[%rows]
  %blocks = affine.apply affine_map<()[n] -> (n ceildiv 32)>()[%count]
  %table = memref.get_global @table : memref<4xf32>
  %bias = memref.load %table[%c1] : memref<4xf32>
  %flat = memref.collapse_shape %in [[0, 1]] : memref<?x3xf32> into memref<?xf32>
  %a = memref.alloc(%count) : memref<?xf32>
  %b = memref.alloc(%count) : memref<?xf32>
  %c = memref.alloc(%count) : memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %i = affine.apply affine_map<()[b, t] -> (b * 32 + t)>()[%bx, %tx]
    %inside = arith.cmpi ult, %i, %count : index
    scf.if %inside {
      %x = memref.load %flat[%i] : memref<?xf32>
      %y = arith.mulf %x, %two : f32
      %z = arith.addf %y, %bias : f32
      %w = arith.mulf %z, %scale : f32
      memref.store %w, %a[%i] : memref<?xf32>
    }
    gpu.terminator
  }
  memref.copy %a, %b : memref<?xf32> to memref<?xf32>
  memref.copy %b, %c : memref<?xf32> to memref<?xf32>
  %shaped = memref.expand_shape %c [[0, 1]] output_shape [%rows, 3] : memref<?xf32> into memref<?x3xf32>
  memref.copy %shaped, %out : memref<?x3xf32> to memref<?x3xf32>
  return
}
