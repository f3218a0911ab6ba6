// Handles to what the SDK makes. Its layout is known to the SDK alone, so it
// can gain fields without breaking a built plugin.

#ifndef GRAFT_BACKEND_OPAQUE_H
#define GRAFT_BACKEND_OPAQUE_H

#include "llvm/ADT/STLExtras.h"

#include <compare>
#include <memory>
#include <vector>

namespace graft {

/// A part of a SharedOpaque, which must outlive it. Pass it by value: copies
/// are equal, and a change through one shows through all.
template <typename T>
class Opaque {
public:
  using Impl = T;

  explicit Opaque(Impl *impl) : impl(impl) {}
  Impl &getImpl() const { return *impl; }

  /// For keys of maps. The order means nothing.
  auto operator<=>(const Opaque &) const = default;

private:
  Impl *impl;
};

/// Keeps an object alive, together with its copies. One that is made by default
/// can only be assigned to.
template <typename Impl>
class SharedOpaque {
public:
  SharedOpaque() = default;
  explicit SharedOpaque(std::shared_ptr<Impl> impl) : impl(std::move(impl)) {}
  Impl &getImpl() const { return *impl; }

private:
  std::shared_ptr<Impl> impl;
};

/// A random-access range of Opaque handles. It holds the distance from one
/// object to the next, so that no plugin compiles that in.
template <typename T>
class OpaqueRange
    : public llvm::indexed_accessor_range<OpaqueRange<T>,
                                          std::pair<char *, size_t>, T, T, T> {
  using Base = llvm::indexed_accessor_range<OpaqueRange<T>,
                                            std::pair<char *, size_t>, T, T, T>;

public:
  using Base::Base;
  explicit OpaqueRange(std::vector<typename T::Impl> &all)
      : Base({reinterpret_cast<char *>(all.data()), sizeof all[0]}, 0,
             all.size()) {}

  static T dereference(std::pair<char *, size_t> base, ptrdiff_t index) {
    auto [first, stride] = base;
    return T(reinterpret_cast<typename T::Impl *>(first + index * stride));
  }
};

} // namespace graft

#endif // GRAFT_BACKEND_OPAQUE_H
