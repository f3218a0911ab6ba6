#include "Trace/Journal.h"

#include "graft/Files.h"
#include "graft/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace graft;

static StringRef getName(Event::Status status) {
  constexpr std::array<StringRef, 6> names = {"ok",      "EMPTY",  "SUPPRESSED",
                                              "REFUSED", "FAILED", "STOPPED"};
  return names[to_underlying(status)];
}

static std::string getSizes(const Event &event) {
  if (event.number == 0)
    return "";
  return formatv("[{0}] -> [{1}]", iterator_range(event.operandSizes),
                 iterator_range(event.resultSizes));
}

void graft::printTraceLine(const Event &event, raw_ostream &os) {
  // One write for each line, since standard error has no buffer.
  std::string line =
      formatv("{0,6} {1,9:F2} ms  {2,-10} {3}{4}",
              event.number ? "#" + std::to_string(event.number) : "",
              event.milliseconds, getName(event.status),
              std::string(2 * event.depth, ' '), event.name);
  if (event.number)
    line += " " + getSizes(event) + " at " + event.location;
  if (event.hasNoTwin)
    line += " (no twin)";
  if (!event.refusal.empty())
    line += ": " + StringRef(event.refusal).split('\n').first.str();
  os << line + "\n";
}

/// Text from the IR need not be UTF-8.
static json::Value toJSON(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

LogicalResult graft::writeReport(const std::string &path, StringRef title,
                                 const std::vector<Event> &events,
                                 StringRef otherDiagnostics) {
  std::string source = getInstallPath("share/graft/report/report.html");
  auto page = MemoryBuffer::getFile(source);
  if (!page)
    return reportError("cannot read '" + source +
                       "': " + page.getError().message());

  std::string data;
  raw_string_ostream os(data);
  json::OStream out(os);
  out.object([&] {
    out.attribute("title", toJSON(title));
    out.attribute("diagnostics", toJSON(otherDiagnostics));
    out.attributeArray("events", [&] {
      for (const Event &event : events)
        out.value(json::Object{
            {"number", event.number},
            {"depth", event.depth},
            {"name", toJSON(event.name)},
            {"location", toJSON(event.location)},
            {"sizes", getSizes(event)},
            {"microseconds", static_cast<int64_t>(1000 * event.milliseconds)},
            {"status", getName(event.status)},
            {"noTwin", event.hasNoTwin},
            {"messages", toJSON(event.refusal + event.diagnostics)},
            {"diff", toJSON(event.diff)}});
    });
  });

  // Without a '<', nothing in the data can end its script element.
  auto [head, tail] = (*page)->getBuffer().split("@DATA@");
  return writeFiles(
      {{path, (head + join(split(data, '<'), "\\u003c") + tail).str()}});
}
