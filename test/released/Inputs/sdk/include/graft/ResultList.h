// What one target adds to the results of a transform op.

#ifndef GRAFT_RESULTLIST_H
#define GRAFT_RESULTLIST_H

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace graft {

/// One entry for each result of the transform op, in order.
class ResultList {
public:
  /// What goes to one result: an op, an attribute or a value, a range of them
  /// (which may be empty), or a null.
  class Entry {
  public:
    using Element = mlir::transform::MappedValue;

    /// An entry that holds nothing. It is not a null.
    Entry() = default;
    Entry(std::nullptr_t) : elements(1) {}
    Entry(mlir::Operation *op) : elements(1, op) {}
    Entry(mlir::Attribute attribute) : elements(1, attribute) {}
    Entry(mlir::Value value) : elements(1, value) {}
    Entry(Element element) : elements(1, element) {}

    /// An op class or an op interface stands for the op, not for its result.
    template <std::derived_from<mlir::OpState> OpT>
    Entry(OpT op) : Entry(op.getOperation()) {}

    /// An entry with every op, attribute or value of `range`.
    template <typename Range>
    static Entry of(Range &&range) {
      Entry entry;
      for (auto element : range)
        entry.elements.push_back(Entry(element).elements.front());
      return entry;
    }

    bool isNull() const { return size() == 1 && elements.front().isNull(); }
    bool empty() const { return elements.empty(); }
    size_t size() const { return elements.size(); }
    Element operator[](size_t index) const { return elements[index]; }
    const Element *begin() const { return elements.begin(); }
    const Element *end() const { return elements.end(); }

  private:
    llvm::SmallVector<Element, 1> elements;
  };

  void push_back(Entry entry) { entries.push_back(std::move(entry)); }

  /// Appends one entry for each element of `range`.
  template <typename Range>
  void append(Range &&range) {
    for (auto element : range)
      push_back(element);
  }

  /// Replaces the list with one entry for each element of `range`.
  template <typename Range>
  void assign(Range &&range) {
    entries.clear();
    append(std::forward<Range>(range));
  }

  /// Replaces the list with `count` copies of `entry`.
  void assign(size_t count, const Entry &entry) {
    entries.assign(count, entry);
  }

  void reserve(size_t count) { entries.reserve(count); }
  bool empty() const { return entries.empty(); }
  size_t size() const { return entries.size(); }
  Entry &operator[](size_t index) { return entries[index]; }
  const Entry &operator[](size_t index) const { return entries[index]; }
  Entry *begin() { return entries.begin(); }
  Entry *end() { return entries.end(); }
  const Entry *begin() const { return entries.begin(); }
  const Entry *end() const { return entries.end(); }

private:
  llvm::SmallVector<Entry, 4> entries;
};

} // namespace graft

#endif // GRAFT_RESULTLIST_H
