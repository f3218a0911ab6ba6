// RUN: graft-opt %s --graft-prepare-tosa --verify-diagnostics

!t = tensor<4x!quant.uniform<u8:f32, 0.5>>
func.func @f(%a: !t) -> !t {
  // expected-error @below {{TOSA does not define 'tosa.abs' on unsigned numbers}}
  %0 = tosa.abs %a : (!t) -> !t
  return %0 : !t
}
