#include "Trace/HtmlReport.h"

#include "graft/Files.h"
#include "graft/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace graft;

/// Text from the IR need not be UTF-8.
static json::Value toJSON(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

LogicalResult graft::writeReport(const std::string &path, StringRef title,
                                 ArrayRef<Event> events,
                                 StringRef otherDiagnostics,
                                 const json::Value &profile) {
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
    out.attribute("profile", profile);
    out.attributeArray("events", [&] {
      for (const auto &[index, event] : enumerate(events))
        out.value(json::Object{
            {"number", event.number},
            {"depth", event.depth},
            {"name", toJSON(event.name)},
            {"location", toJSON(event.location)},
            {"sizes", event.getSizes()},
            {"microseconds", static_cast<int64_t>(1000 * event.milliseconds)},
            {"status", event.getStatusName()},
            {"value", toJSON(event.value)},
            {"folds", index != 0 && event.foldsInto(events[index - 1])},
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
