// RUN: graft-opt %s --pass-pipeline='builtin.module(graft-sink-into-launches)' | FileCheck %s

memref.global "private" @state : memref<f32> = dense<1.0>

// The global is written under another name, so the load cannot wait for its use.
// CHECK-LABEL: func @global_by_two_names
// CHECK: %[[COPY:.*]] = memref.alloc() : memref<f32>
// CHECK: memref.store %{{.*}}, %[[COPY]][]
// CHECK: memref.load %[[COPY]][]
func.func @global_by_two_names(%x: f32, %out: memref<f32>) {
  %read = memref.get_global @state : memref<f32>
  %written = memref.get_global @state : memref<f32>
  %old = memref.load %read[] : memref<f32>
  memref.store %x, %written[] : memref<f32>
  memref.store %old, %out[] : memref<f32>
  return
}
