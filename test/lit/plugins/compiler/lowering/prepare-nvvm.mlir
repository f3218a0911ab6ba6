// RUN: graft-opt %s --pass-pipeline='builtin.module(gpu.module(graft-prepare-nvvm))' --split-input-file --verify-diagnostics | FileCheck %s

!sums = vector<2x2xf32>
gpu.module @kernels {
  // CHECK-LABEL: @products
  func.func @products(%a: vector<4x2xbf16>, %b: vector<2x2xbf16>, %wide: vector<4x2xbf16>,
                      %half: vector<4x2xf16>, %other: vector<2x2xf16>, %places: vector<2xi16>,
                      %c: !sums) -> !sums {
    // CHECK: nvvm.mma.sync {{.*}}<bf16>{{.*}}k = 16
    %0 = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]}
      : (vector<4x2xbf16>, vector<2x2xbf16>, !sums) -> !sums
    // CHECK: nvvm.mma.sp.sync {{.*}}k = 32
    %1 = nvgpu.mma.sp.sync(%a, %wide, %0) metadata(%places) {mmaShape = [16, 8, 32]}
      : (vector<4x2xbf16>, vector<4x2xbf16>, !sums) -> !sums
    // CHECK: nvgpu.mma.sync
    %2 = nvgpu.mma.sync(%half, %other, %1) {mmaShape = [16, 8, 16]}
      : (vector<4x2xf16>, vector<2x2xf16>, !sums) -> !sums
    return %2 : !sums
  }
}

// -----

!pairs = vector<2x2xbf16>
gpu.module @kernels {
  func.func @narrow_sums(%a: vector<4x2xbf16>, %b: !pairs) -> !pairs {
    // expected-error @below {{expected products of bf16 to be summed in f32, got 'bf16'}}
    %0 = nvgpu.mma.sync(%a, %b, %b) {mmaShape = [16, 8, 16]}
      : (vector<4x2xbf16>, !pairs, !pairs) -> !pairs
    return %0 : !pairs
  }
}
