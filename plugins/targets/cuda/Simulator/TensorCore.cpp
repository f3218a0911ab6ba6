// PTX leaves the rounding of a tensor core's sums open. This follows Khattak
// and Mikaitis, "Accurate Models of NVIDIA Tensor Cores". The old sum and a
// group of exact products are aligned to the largest of their exponents, where
// a product's is the sum of its factors'. Each term is then truncated, all are
// added exactly, and the sum is truncated to f32, or rounded to f16.

#include "Simulator/TensorCore.h"

#include "llvm/ADT/APFloat.h"

#include <cmath>

using namespace llvm;
using namespace graft::sim;

constexpr unsigned rows = Matrices::maxRows;

Matrices &graft::sim::getMatrices() {
  static thread_local auto matrices = std::make_unique<Matrices>();
  return *matrices;
}

bool graft::sim::parseShape(StringRef text, Product &product) {
  return !text.consumeInteger(10, product.m) && text.consume_front("n") &&
         !text.consumeInteger(10, product.n) && text.consume_front("k") &&
         !text.getAsInteger(10, product.k);
}

bool Product::isValid() const {
  unsigned depthBits = k * a.bits;
  if ((m != 8 && m != 16) || n == 0 || n % 8 != 0 || n > Matrices::maxColumns ||
      a.lanes != 1 || a.bits != b.bits || (n > 8 && k > 32))
    return false;
  if (a == ptx::f64)
    return b == a && sum == a && is_contained({4U, 8U, 16U}, k);
  if (depthBits != 128 && depthBits != 256)
    return false;
  if (!a.isFloat())
    return a.bits <= 8 && !b.isFloat() && sum.bits == 32 && !sum.isFloat();
  return m == 16 && b == a && a != ptx::f32 &&
         (sum == ptx::f32 || (sum == ptx::f16 && a == sum));
}

/// Calls `visit` with each line, each place along it, and the bits there.
static void gather(Lanes lanes, unsigned first, unsigned lines, unsigned length,
                   unsigned bits, auto visit) {
  unsigned packed = std::max(1U, 32 / bits);
  uint64_t mask = maskTrailingOnes<uint64_t>(bits);
  for (auto [lane, thread] : enumerate(lanes)) {
    const uint64_t *next = thread->frame + first;
    for (unsigned place = lane % 4 * packed; place < length;
         place += 4 * packed)
      for (unsigned line = lane / 4; line < lines; line += 8, ++next)
        for (unsigned i = 0; i < packed; ++i)
          visit(line, place + i, *next >> i * bits & mask);
  }
}

void Product::gatherA(Lanes lanes, unsigned first, Matrices &matrices) const {
  gather(lanes, first, m, k, a.bits,
         [&](unsigned row, unsigned depth, uint64_t bits) {
           matrices.a[depth][row] = bits;
         });
}

void Product::gatherB(Lanes lanes, unsigned first, Matrices &matrices) const {
  gather(lanes, first, n, k, b.bits,
         [&](unsigned column, unsigned depth, uint64_t bits) {
           matrices.b[column * k + depth] = bits;
         });
}

/// Calls `visit` for each pair of neighbouring sums of a lane, in order.
static void forEachPair(const Product &product, unsigned lane, auto &sums,
                        auto visit) {
  for (unsigned column = lane % 4 * 2; column < product.n; column += 8)
    for (unsigned row = lane / 4; row < product.m; row += 8)
      visit(sums[column][row], sums[column + 1][row]);
}

void Product::gatherSums(Lanes lanes, unsigned first,
                         Matrices &matrices) const {
  for (auto [lane, thread] : enumerate(lanes)) {
    const uint64_t *next = thread->frame + first;
    forEachPair(*this, lane, matrices.sums,
                [&](uint64_t &left, uint64_t &right) {
                  left = sum.bits == 16 ? uint16_t(*next) : *next++;
                  right = sum.bits == 16 ? *next++ >> 16 : *next++;
                });
  }
}

void Product::scatterSums(const Matrices &matrices, Lanes lanes) const {
  for (auto [lane, thread] : enumerate(lanes)) {
    uint64_t *next = thread->frame;
    forEachPair(*this, lane, matrices.sums, [&](uint64_t left, uint64_t right) {
      if (sum.bits != 16)
        *next++ = left;
      *next++ = sum.bits == 16 ? left | right << 16 : right;
    });
  }
}

#ifdef __x86_64__
#define GRAFT_VECTORIZED [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define GRAFT_VECTORIZED
#endif

namespace {

/// So low that no product of a zero sets the alignment.
constexpr int32_t zeroExponent = -1000;

/// Numbers as `significand * 2^exponent`. A subnormal one has the least normal
/// exponent, and an infinity or a NaN is its own significand.
template <unsigned count>
struct Split {
  /// Says whether all are finite.
  [[gnu::always_inline]] bool read(const uint64_t *elements, unsigned size,
                                   ptx::Type type) {
    uint32_t exponentBits = type == ptx::f16 ? 5 : 8;
    uint32_t top = (1 << exponentBits) - 1, up = 32 - type.bits;
    // A tf32 has the upper 19 bits of its register.
    uint32_t kept = type == ptx::tf32 ? ~0U << 13 : ~0U;
    uint32_t specials = 0;
    for (unsigned i = 0; i < size; ++i) {
      uint32_t bits = uint32_t(elements[i]) << up & kept;
      uint32_t field = bits << 1 >> (32 - exponentBits);
      uint32_t fraction = bits << (1 + exponentBits) >> 9;
      float magnitude =
          bit_cast<float>(fraction | (field == top ? 255U : 127U) << 23) -
          (field == 0 ? 1.0F : 0.0F);
      significands[i] =
          bit_cast<float>(bit_cast<uint32_t>(magnitude) | (bits & 1U << 31));
      exponents[i] = bits << 1 == 0 ? zeroExponent
                                    : int32_t(std::max(field, 1U) - top / 2);
      specials |= field == top;
    }
    return specials == 0;
  }

  float significands[count];
  int32_t exponents[count];
};

} // namespace

/// `significand * 2^exponent`, truncated to an integer.
[[gnu::always_inline]] static inline int32_t align(float significand,
                                                   int32_t exponent) {
  return int32_t(significand *
                 bit_cast<float>(std::max(exponent + 127, 0) << 23));
}

static uint64_t roundToHalf(double value) {
  APFloat half(value);
  bool isInexact = false;
  half.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven, &isInexact);
  return half.bitcastToAPInt().getZExtValue();
}

/// Adds the products from depth `first` on, `count` of them, keeping so many
/// bits after the point. It is not static, since clang 22 then leaves out the
/// inline functions that its callees call.
GRAFT_VECTORIZED void addGroup(const Product &product, Matrices &matrices,
                               unsigned first, unsigned count,
                               int32_t fractionBits) {
  constexpr int32_t leastExponent = -133;
  Split<16 * rows> a;
  bool isAFinite = a.read(matrices.a[first], count * rows, product.a);
  for (unsigned column = 0; column < product.n; ++column) {
    uint64_t *sums = matrices.sums[column];
    Split<16> b, c;
    bool isFinite =
        b.read(&matrices.b[column * product.k + first], count, product.b);
    isFinite &= c.read(sums, rows, product.sum);

    // Where a term is not finite, the sum is what any order gives.
    float specials[rows] = {};
    if (!isFinite || !isAFinite) {
      auto keepSpecial = [](float x) { return std::isfinite(x) ? 0 : x; };
      for (unsigned row = 0; row < rows; ++row) {
        specials[row] = keepSpecial(c.significands[row]);
        for (unsigned i = 0; i < count; ++i)
          specials[row] +=
              keepSpecial(a.significands[i * rows + row] * b.significands[i]);
      }
    }

    // A term is below 2^27, so each half of them has room in 32 bits.
    int32_t unit[rows], halves[2][rows] = {};
    for (unsigned row = 0; row < rows; ++row)
      unit[row] = std::max(c.exponents[row], leastExponent);
    for (unsigned i = 0; i < count; ++i)
      for (unsigned row = 0; row < rows; ++row)
        unit[row] =
            std::max(unit[row], a.exponents[i * rows + row] + b.exponents[i]);
    auto keepFinite = [](float x) { return std::fabs(x) <= 4 ? x : 0; };
    for (unsigned row = 0; row < rows; ++row) {
      unit[row] -= fractionBits;
      halves[0][row] =
          align(keepFinite(c.significands[row]), c.exponents[row] - unit[row]);
    }
    for (unsigned i = 0; i < count; ++i)
      for (unsigned row = 0; row < rows; ++row)
        halves[i % 2][row] += align(
            keepFinite(a.significands[i * rows + row] * b.significands[i]),
            a.exponents[i * rows + row] + b.exponents[i] - unit[row]);

    double exact[rows];
    for (unsigned row = 0; row < rows; ++row)
      exact[row] = (double(halves[0][row]) + halves[1][row]) *
                       bit_cast<double>(uint64_t(unit[row] + 1023) << 52) +
                   specials[row];
    for (unsigned row = 0; row < rows; ++row) {
      auto nearest = float(exact[row]);
      double size = std::fabs(exact[row]);
      sums[row] = bit_cast<uint32_t>(nearest) -
                  ((std::fabs(nearest) > size) & (size < 0x1p128));
    }
    if (product.sum == ptx::f16)
      std::transform(exact, exact + rows, sums, roundToHalf);
  }
}

static void multiplyIntegers(const Product &product, Matrices &matrices) {
  auto decode = [](uint64_t bits, ptx::Type type) -> int32_t {
    return type.isSigned() ? SignExtend32(bits, type.bits) : bits;
  };
  int32_t a[Matrices::maxDepth][rows];
  for (unsigned depth = 0; depth < product.k; ++depth)
    for (unsigned row = 0; row < rows; ++row)
      a[depth][row] = decode(uint8_t(matrices.a[depth][row]), product.a);
  for (unsigned column = 0; column < product.n; ++column) {
    int32_t dots[rows] = {};
    for (unsigned depth = 0; depth < product.k; ++depth) {
      int32_t b = decode(matrices.b[column * product.k + depth], product.b);
      for (unsigned row = 0; row < rows; ++row)
        dots[row] += a[depth][row] * b;
    }
    for (auto [sum, dot] : zip_equal(matrices.sums[column], dots)) {
      int64_t exact = int64_t(int32_t(sum)) + dot;
      sum = uint32_t(product.saturates
                         ? std::clamp<int64_t>(exact, INT32_MIN, INT32_MAX)
                         : exact);
    }
  }
}

void Product::multiply(Matrices &matrices) const {
  if (!a.isFloat())
    return multiplyIntegers(*this, matrices);
  if (a != ptx::f64) {
    // An H100 adds all of an instruction's products at once, and an A100 those
    // of 128 bits at a time.
    bool isHopper = capability >= 90;
    unsigned count = isHopper ? k : 128 / a.bits;
    for (unsigned first = 0; first < k; first += count)
      addGroup(*this, matrices, first, count, isHopper ? 25 : 24);
    return;
  }
  for (unsigned column = 0; column < n; ++column)
    for (unsigned row = 0; row < m; ++row)
      for (unsigned depth = 0; depth < k; ++depth)
        matrices.sums[column][row] = bit_cast<uint64_t>(
            std::fma(bit_cast<double>(matrices.a[depth][row]),
                     bit_cast<double>(matrices.b[column * k + depth]),
                     bit_cast<double>(matrices.sums[column][row])));
}
