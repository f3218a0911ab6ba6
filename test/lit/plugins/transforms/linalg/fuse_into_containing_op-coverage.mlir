// RUN: graft-run %s --config=reference --graft-interpreter --check \
// RUN:   --entry=rows --input=random --input=7 --input=2
// RUN: graft-run %s --config=reference --graft-interpreter --check \
// RUN:   --entry=prefix --input=random:30 --input=7
// RUN: graft-run %s --config=reference --graft-interpreter --check \
// RUN:   --entry=shrinking --input=random:5 --input=7

// What a loop does not reach must still be filled.

func.func @rows(%a: tensor<5xi32>, %x: i32, %n: index) -> tensor<5xi32> {
  %filled = linalg.fill {producer} ins(%x : i32) outs(%a : tensor<5xi32>) -> tensor<5xi32>
  %r = scf.forall (%i) in (%n) shared_outs(%out = %filled) -> tensor<5xi32> {
    %part = tensor.extract_slice %out[%i] [1] [1] : tensor<5xi32> to tensor<1xi32>
    %twice = arith.addi %part, %part : tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %twice into %out[%i] [1] [1] : tensor<1xi32> into tensor<5xi32>
    }
  } {container}
  return %r : tensor<5xi32>
}

func.func @prefix(%a: tensor<?xi32>, %x: i32) -> tensor<?xi32> {
  %filled = linalg.fill {producer} ins(%x : i32) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  %r = scf.forall (%i) in (23) shared_outs(%out = %filled) -> tensor<?xi32> {
    %part = tensor.extract_slice %out[%i] [1] [1] : tensor<?xi32> to tensor<1xi32>
    %twice = arith.addi %part, %part : tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %twice into %out[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
    }
  } {container}
  return %r : tensor<?xi32>
}

// The carried tensor is too short to stand in for the init.
func.func @shrinking(%a: tensor<?xi32>, %x: i32) -> tensor<?xi32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %filled = linalg.fill {producer} ins(%x : i32) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  %r = scf.for %i = %c1 to %c4 step %c1 iter_args(%last = %a) -> tensor<?xi32> {
    %part = tensor.extract_slice %filled[0] [%i] [1] : tensor<?xi32> to tensor<?xi32>
    scf.yield %part : tensor<?xi32>
  } {container}
  return %r : tensor<?xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %producers = transform.structured.match attributes {producer} in %root : (!op) -> !op
    %containers = transform.structured.match attributes {container} in %root : (!op) -> !op
    transform.foreach %producers, %containers : !op, !op {
    ^bb0(%producer: !op, %container: !op):
      transform.graft.structured.fuse_into_containing_op %producer into %container
        : (!op, !op) -> (!op, !op)
    }
    transform.yield
  }
}
