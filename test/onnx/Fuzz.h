// What libFuzzer calls.

#ifndef GRAFT_TEST_ONNX_FUZZ_H
#define GRAFT_TEST_ONNX_FUZZ_H

#include <cstddef>
#include <cstdint>

/// Imports a model. Aborts if that gives IR that does not verify.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/// Changes a few fields of a model in place, and gives its new size.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed);

#endif // GRAFT_TEST_ONNX_FUZZ_H
