// graft-opt prints what mlir-opt prints, and fails where it fails.

// DEFINE: %{flags} = --split-input-file --allow-unregistered-dialect --canonicalize --mlir-print-debuginfo
// RUN: not mlir-opt %s %{flags} > %t.stock 2> %t.stock-errors
// RUN: not graft-opt %s %{flags} > %t.graft 2> %t.graft-errors
// RUN: diff %t.stock %t.graft
// RUN: diff %t.stock-errors %t.graft-errors
// RUN: FileCheck %s < %t.graft

// A failed run leaves the old output as it was.
// RUN: echo old > %t.out
// RUN: not graft-opt %s %{flags} -o %t.out
// RUN: grep -x old %t.out

// A successful one keeps its mode.
// RUN: chmod 600 %t.out && graft-opt /dev/null -o %t.out && stat -c %%a %t.out | grep -x 600

// Bytecode goes through a file, and flags through a response file.
// RUN: echo '--emit-bytecode --no-default-plugins' > %t.flags
// RUN: echo 'func.func private @g()' | graft-opt @%t.flags -o %t.bytecode
// RUN: mlir-opt %t.bytecode | grep '@g'

// RUN: graft-opt --show-dialects | grep 'linalg,llvm'
// RUN: graft-opt --list-passes | grep -e --graft-interpreter
// RUN: not graft-opt %t.absent 2>&1 | grep "cannot open input file '.*absent'"
// RUN: not graft-opt /dev/null -o %t.absent/out 2>&1 | grep "error: cannot write '.*absent/out'"

// CHECK: arith.constant 4
func.func @f() -> i32 {
  %two = arith.constant 2 : i32
  %four = arith.addi %two, %two : i32
  "other.op"() : () -> ()
  return %four : i32
}

// -----

func.func @broken() -> i32 {
  return
}
