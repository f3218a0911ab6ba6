#include "Trace/TextDiff.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

constexpr size_t contextLines = 2;
/// The search takes time and memory that grow with the square of the changes.
constexpr size_t maxSearchedChanges = 2000;

static uint64_t hashWithoutNames(StringRef line) {
  std::string text;
  bool isName = false;
  for (char c : line) {
    isName = c == '%' || (isName && (isAlnum(c) || c == '_'));
    if (!isName)
      text += c;
  }
  return xxh3_64bits(text);
}

/// A ' ', '-' or '+' for each line of a shortest edit, by Myers's algorithm;
/// nothing past the limit. LLVM's version needs the lines times the changes in
/// memory, which is too much for a long function.
static std::optional<std::string> searchEdits(ArrayRef<uint64_t> before,
                                              ArrayRef<uint64_t> after) {
  // reach[d][i]: how far into `before` d changes get, if i of them are
  // removals.
  std::vector<std::vector<uint32_t>> reach;
  auto endsInAddition = [&](size_t d, size_t i) {
    return i == 0 || (i < d && reach[d - 1][i] > reach[d - 1][i - 1]);
  };
  auto getStart = [&](size_t d, size_t i) -> size_t {
    if (d == 0)
      return 0;
    return endsInAddition(d, i) ? reach[d - 1][i] : reach[d - 1][i - 1] + 1;
  };
  auto traceBack = [&](size_t d, size_t i) {
    std::string edits(reach[d][i] - getStart(d, i), ' ');
    while (d > 0) {
      bool isAddition = endsInAddition(d--, i);
      edits += isAddition ? '+' : '-';
      i -= !isAddition;
      edits.append(reach[d][i] - getStart(d, i), ' ');
    }
    return std::string(edits.rbegin(), edits.rend());
  };

  for (size_t d = 0; d <= maxSearchedChanges; ++d) {
    reach.emplace_back();
    for (size_t i = 0; i <= d; ++i) {
      size_t x = getStart(d, i), y = x + d - 2 * i;
      while (x < before.size() && y < after.size() && before[x] == after[y])
        ++x, ++y;
      reach[d].push_back(x);
      if (x == before.size() && y == after.size())
        return traceBack(d, i);
    }
  }
  return std::nullopt;
}

/// Past the limit, all between the first change and the last is replaced.
static std::string findEdits(ArrayRef<uint64_t> before,
                             ArrayRef<uint64_t> after) {
  if (std::optional<std::string> edits = searchEdits(before, after))
    return *edits;
  size_t head = std::ranges::mismatch(before, after).in1 - before.begin();
  before = before.drop_front(head);
  after = after.drop_front(head);
  size_t tail = std::ranges::mismatch(reverse(before), reverse(after)).in1 -
                before.rbegin();
  return std::string(head, ' ') + std::string(before.size() - tail, '-') +
         std::string(after.size() - tail, '+') + std::string(tail, ' ');
}

std::string graft::diffIR(StringRef before, StringRef after) {
  if (before == after)
    return "";
  SmallVector<StringRef> oldLines, newLines;
  SplitString(before, oldLines, "\n");
  SplitString(after, newLines, "\n");
  auto oldKeys = map_to_vector(oldLines, hashWithoutNames);
  auto newKeys = map_to_vector(newLines, hashWithoutNames);
  if (oldKeys == newKeys) {
    auto hash = [](StringRef line) { return xxh3_64bits(line); };
    oldKeys = map_to_vector(oldLines, hash);
    newKeys = map_to_vector(newLines, hash);
  }
  std::string edits = findEdits(oldKeys, newKeys);

  BitVector isShown(edits.size());
  for (auto [i, edit] : enumerate(edits))
    if (edit != ' ')
      isShown.set(i - std::min(i, contextLines),
                  std::min(i + contextLines + 1, edits.size()));

  std::string text;
  size_t oldIndex = 0, newIndex = 0;
  for (auto [i, edit] : enumerate(edits)) {
    if (isShown[i] && i > 0 && !isShown[i - 1])
      text += " ...\n";
    if (isShown[i])
      text += edit +
              (edit == '-' ? oldLines[oldIndex] : newLines[newIndex]).str() +
              "\n";
    oldIndex += edit != '+';
    newIndex += edit != '-';
  }
  return text;
}
