#include "Pipeline/Messages.h"

#include "Config/Paths.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace graft;

constexpr size_t maxLines = 4;
constexpr size_t maxLineBytes = 1000;

static bool isInShippedFile(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  return place && isShipped(place.getFilename());
}

static std::string shorten(const std::string &text) {
  SmallVector<StringRef> lines;
  StringRef(text).rtrim('\n').split(lines, '\n');
  if (lines.size() <= maxLines && text.size() <= maxLineBytes)
    return text;
  std::string start;
  for (StringRef line : ArrayRef(lines).take_front(maxLines)) {
    start += start.empty() ? "" : "\n";
    start += line.take_front(maxLineBytes);
    start += line.size() > maxLineBytes ? "..." : "";
  }
  if (lines.size() > maxLines)
    start +=
        "\n(and " + std::to_string(lines.size() - maxLines) + " more lines)";
  return start;
}

/// MLIR quotes the line of a location that has a column, even if that line
/// holds a layer's weights.
static Location avoidLongLine(Location location) {
  auto place = dyn_cast<FileLineColLoc>(location);
  if (!place || !llvm::sys::fs::is_regular_file(place.getFilename().strref()))
    return location;
  auto file = llvm::MemoryBuffer::getFile(place.getFilename().strref());
  if (!file)
    return location;
  llvm::line_iterator line(**file);
  while (!line.is_at_end() && line.line_number() < place.getLine())
    ++line;
  if (line.is_at_end() || line->size() <= maxLineBytes)
    return location;
  return FileLineColLoc::get(place.getFilename(), place.getLine(), 0);
}

void graft::aimAtPayload(Diagnostic &diag) {
  // Remarks are what a schedule prints on purpose, and may be many.
  if (diag.getSeverity() == DiagnosticSeverity::Remark)
    return;
  struct Part {
    Location location;
    std::string text;
  };
  SmallVector<Part> parts = {{diag.getLocation(), diag.str()}};
  for (Diagnostic &note : diag.getNotes())
    parts.push_back({note.getLocation(), note.str()});

  if (isInShippedFile(diag.getLocation())) {
    auto isInPayload = [](const Part &part) {
      return !isa<UnknownLoc>(part.location) && !isInShippedFile(part.location);
    };
    auto isTarget = [&](const Part &part) {
      return isInPayload(part) &&
             StringRef(part.text).starts_with("when applied to this");
    };
    Part *op = llvm::find_if(parts, isTarget);
    if (op == parts.end())
      op = llvm::find_if(parts, isInPayload);
    if (op != parts.end()) {
      parts.front().location = op->location;
      if (isTarget(*op))
        parts.erase(op);
      parts.push_back({diag.getLocation(), "in this step of the schedule"});
    }
  }

  diag = Diagnostic(avoidLongLine(parts.front().location), diag.getSeverity());
  diag << Twine(shorten(parts.front().text));
  for (const Part &note : llvm::drop_begin(parts))
    diag.attachNote(avoidLongLine(note.location)) << Twine(shorten(note.text));
}
