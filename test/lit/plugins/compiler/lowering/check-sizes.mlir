// RUN: graft-opt %s --split-input-file --graft-check-sizes --verify-diagnostics

func.func @largest(%a: tensor<268435456x268435456xi8>,
                   %empty: tensor<4611686018427387904x4611686018427387904x0xf32>) {
  return
}

// -----

// expected-error @below {{'tensor<268435456x268435456xi16>' is too large for any memory; expected at most 2^56 bytes}}
func.func @argument(%a: tensor<268435456x268435456xi16>) {
  return
}

// -----

func.func @dynamic(%n: index) {
  // expected-error @below {{is too large}}
  %a = memref.alloc(%n) : memref<?x4294967296xvector<4294967296xf32>>
  return
}

// -----

// expected-error @below {{is too large}}
memref.global @global : memref<4294967296x4294967296xf32> = uninitialized
