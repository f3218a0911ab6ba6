#include "Trace/Event.h"

#include "llvm/ADT/STLForwardCompat.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace graft;

StringRef Event::getStatusName() const {
  constexpr std::array<StringRef, 7> names = {
      "ok", "EMPTY", "PARTIAL", "SUPPRESSED", "REFUSED", "FAILED", "STOPPED"};
  return names[to_underlying(status)];
}

std::string Event::getSizes() const {
  if (number == 0)
    return "";
  return formatv("[{0}] -> [{1}]", iterator_range(operandSizes),
                 iterator_range(resultSizes));
}

bool Event::foldsInto(const Event &previous) const {
  return !value.empty() && !previous.value.empty() && name == previous.name &&
         depth == previous.depth;
}

void graft::printTraceLine(ArrayRef<Event> row, raw_ostream &os) {
  const Event &event = row.front();
  std::string numbers = event.number ? "#" + std::to_string(event.number) : "";
  if (row.size() > 1)
    numbers += "-" + std::to_string(row.back().number);
  double milliseconds = 0;
  for (const Event &folded : row)
    milliseconds += folded.milliseconds;

  // One write for each line, since standard error has no buffer.
  std::string line = formatv("{0,6} {1,9:F2} ms  {2,-10} {3}{4}", numbers,
                             milliseconds, event.getStatusName(),
                             std::string(2 * event.depth, ' '), event.name);
  if (event.number)
    line += " " + event.getSizes() + " at " + event.location;
  if (event.hasNoTwin)
    line += " (no twin)";
  if (!event.refusal.empty())
    line += ": " + StringRef(event.refusal).split('\n').first.str();
  if (!event.value.empty())
    for (const Event &folded : row)
      line += (&folded == &event ? ": " : ", ") + folded.value;
  os << line + "\n";
}
