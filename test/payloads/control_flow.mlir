// Linalg ops within loops and branches, whose bounds and conditions are constants, arguments and data.
!m = tensor<5x5xf32>
func.func private @step(%h: !m, %w: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %p = linalg.matmul ins(%h, %w : !m, !m) outs(%zeros : !m) -> !m
  %t = math.tanh %p : !m
  return %t : !m
}

func.func @control_flow(%a: !m, %w: !m, %count: i32, %flag: i1) -> (!m, !m, !m, f32, !m, !m, !m, !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0.0 : f32
  %thrice = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %a) -> !m {
    %next = func.call @step(%h, %w) : (!m, !m) -> !m
    scf.yield %next : !m
  }
  %size = math.absi %count : i32
  %n = arith.index_cast %size : i32 to index
  %new, %old, %trace = scf.for %i = %c0 to %n step %c1 iter_args(%h = %a, %before = %w, %sum = %zero) -> (!m, !m, f32) {
    %next = func.call @step(%h, %before) : (!m, !m) -> !m
    %x = tensor.extract %next[%c1, %c1] : !m
    %more = arith.addf %sum, %x : f32
    scf.yield %next, %h, %more : !m, !m, f32
  }
  %chosen = scf.if %flag -> !m {
    %next = func.call @step(%thrice, %w) : (!m, !m) -> !m
    scf.yield %next : !m
  } else {
    scf.yield %a : !m
  }
  %is_positive = arith.cmpf ogt, %trace, %zero : f32
  %by_data = scf.if %is_positive -> !m {
    %exp = math.exp %chosen : !m
    scf.yield %exp : !m
  } else {
    %next = func.call @step(%chosen, %w) : (!m, !m) -> !m
    scf.yield %next : !m
  }
  %by_rows = scf.forall (%i) in (5) shared_outs(%out = %w) -> !m {
    %row = tensor.extract_slice %a[%i, 0] [1, 5] [1, 1] : !m to tensor<5xf32>
    %exp = math.exp %row : tensor<5xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %exp into %out[0, %i] [5, 1] [1, 1] : tensor<5xf32> into !m
    }
  }
  %last, %steps = scf.while (%h = %a, %i = %c0) : (!m, index) -> (!m, index) {
    %goes_on = arith.cmpi slt, %i, %n : index
    scf.condition(%goes_on) %h, %i : !m, index
  } do {
  ^bb0(%h: !m, %i: index):
    %next = func.call @step(%h, %w) : (!m, !m) -> !m
    %j = arith.addi %i, %c1 : index
    scf.yield %next, %j : !m, index
  }
  return %thrice, %new, %old, %trace, %chosen, %by_data, %by_rows, %last : !m, !m, !m, f32, !m, !m, !m, !m
}
