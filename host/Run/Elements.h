// The elements of an array as numbers.

#ifndef GRAFT_HOST_RUN_ELEMENTS_H
#define GRAFT_HOST_RUN_ELEMENTS_H

#include "graft/Backend/Array.h"

#include <random>

namespace graft {

/// Whether an array can have elements of `type`: a number of up to 64 bits.
bool isElementType(mlir::Type type);

/// Each is for the arrays of its own kind. An `i1` is 0 or 1.
std::vector<double> readFloats(const Array &array);
std::vector<int64_t> readIntegers(const Array &array);

enum class RandomRange : uint8_t {
  /// Floats between -1 and 1, and integers from -7 to 7 other than 0.
  Small,
  /// Their magnitudes.
  Positive,
  /// Any integer of the type.
  Whole
};

void fillRandomly(const Array &array, std::mt19937_64 &random,
                  RandomRange range);

/// Sets every element to the number that `text` spells, if it spells one.
llvm::LogicalResult fillWithNumber(const Array &array, llvm::StringRef text);

/// The element at a row-major position, with enough digits to tell it apart.
std::string printElement(const Array &array, int64_t position);

} // namespace graft

#endif // GRAFT_HOST_RUN_ELEMENTS_H
