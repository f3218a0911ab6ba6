// Past these a model is refused, or a value is left to run time. docs/onnx.md
// states each.

#ifndef GRAFT_ONNX_LIMITS_H
#define GRAFT_ONNX_LIMITS_H

#include <cstdint>

namespace graft::onnx::limits {

inline constexpr int64_t oldestOpset = 1;
inline constexpr int64_t newestOpset = 26;
inline constexpr int64_t newestIrVersion = 13;

/// Of a model, once its functions are inlined.
inline constexpr int64_t nodes = 200'000;
/// Of calls and subgraphs within each other.
inline constexpr int64_t depth = 30;
inline constexpr int64_t rank = 32;
/// Of one tensor, by its static extents.
inline constexpr int64_t elements = int64_t{1} << 48;
/// Of a list of extents, axes or pieces, and of a sequence.
inline constexpr int64_t listLength = 4096;
/// Of all tensors that the importer makes.
inline constexpr int64_t tensors = 2'000'000;
/// Of all sparse initializers together, which are stored whole.
inline constexpr int64_t sparseBytes = int64_t{256} << 20;

/// An initializer of floats or narrow integers with more elements is a weight,
/// which is never folded.
inline constexpr int64_t plainElements = 256;
/// Of a tensor that is computed at import.
inline constexpr int64_t foldedElements = int64_t{1} << 18;
/// Scalar operations in all. After these, only small tensors are folded.
inline constexpr int64_t foldingSteps = int64_t{1} << 25;
/// Elements that are held in all. Likewise.
inline constexpr int64_t heldElements = int64_t{1} << 22;

} // namespace graft::onnx::limits

#endif // GRAFT_ONNX_LIMITS_H
