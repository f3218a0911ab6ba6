#include "Tune/Records.h"

#include "Support/Json.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace graft;

constexpr std::array<StringLiteral, 5> statusNames = {
    "right", "wrong", "refused", "crashed", "timeout"};
/// How every record that Graft writes begins.
constexpr StringLiteral opening = "{\"version\":";

StringRef graft::getStatusName(Trial::Status status) {
  return statusNames[static_cast<size_t>(status)];
}

namespace {
struct Record {
  std::string line;
  SearchKey key;
  Trial trial;
};
} // namespace

static std::string print(const SearchKey &key, const Trial &trial) {
  std::string line;
  raw_string_ostream os(line);
  json::OStream out(os);
  out.object([&] {
    out.attribute("version", recordVersion);
    out.attribute("payload", key.payload);
    out.attribute("config", key.config);
    out.attribute("hardware", key.hardware);
    out.attributeObject("params", [&] {
      for (const auto &[name, value] : trial.candidate)
        out.attribute(name, json::fixUTF8(value));
    });
    out.attribute("status", getStatusName(trial.status));
    if (trial.isRight())
      out.attribute("seconds", trial.seconds);
    if (trial.limit > 0)
      out.attribute("limit", trial.limit);
    if (trial.program)
      out.attribute("program", utohexstr(trial.program, /*LowerCase=*/true));
    if (!trial.inputs.empty())
      out.attributeObject("inputs", [&] {
        for (const auto &[path, hash] : trial.inputs)
          out.attribute(json::fixUTF8(path), hash);
      });
  });
  return line;
}

static Error parse(const json::Value &value, Record &record) {
  json::Path::Root root("the record");
  json::Path path(root);
  json::ObjectMapper fields(value, path);
  int64_t version = 0;
  if (!fields || !fields.map("version", version))
    return root.getError();
  if (version > recordVersion)
    return createStringError("this record has version " + Twine(version) +
                             ", but this Graft reads " + Twine(recordVersion) +
                             " at most; upgrade Graft");
  Trial &trial = record.trial;
  std::string status, program = "0";
  if (!fields.map("payload", record.key.payload) ||
      !fields.map("config", record.key.config) ||
      !fields.map("hardware", record.key.hardware) ||
      !fields.map("params", trial.candidate) || !fields.map("status", status) ||
      !fields.mapOptional("program", program) ||
      !fields.mapOptional("inputs", trial.inputs) ||
      !fields.mapOptional("limit", trial.limit))
    return root.getError();
  const auto *known = find(statusNames, status);
  if (known == statusNames.end())
    return createStringError("unknown status '" + status + "'");
  trial.status = static_cast<Trial::Status>(known - statusNames.begin());
  if (trial.isRight() && !fields.map("seconds", trial.seconds))
    return root.getError();
  if (!to_integer(program, trial.program, 16))
    return createStringError("expected a hash as the 'program'");
  return Error::success();
}

static LogicalResult read(StringRef path, std::vector<Record> &records) {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/true,
                                    /*RequiresNullTerminator=*/true,
                                    /*IsVolatile=*/true);
  if (!file)
    return reportError("cannot read '" + path +
                       "': " + file.getError().message());
  for (line_iterator it(**file); !it.is_at_end(); ++it) {
    StringRef line = it->trim();
    line.consume_front("\xEF\xBB\xBF");
    std::string place = (path + ":" + Twine(it.line_number()) + ": ").str();
    Expected<json::Value> value = parseJson(line);
    if (!value) {
      consumeError(value.takeError());
      if (!opening.starts_with(line.take_front(opening.size())))
        return reportError(place + "expected a record of graft-tune, in JSON");
      if (!line.empty())
        WithColor::warning()
            << place << "skipping a record that was cut short\n";
      continue;
    }
    Record &record = records.emplace_back();
    record.line = line;
    if (Error error = parse(*value, record))
      return reportError(place + toString(std::move(error)));
  }
  return success();
}

/// A file that is missing may be one of the machine that ran the trial.
static bool isCurrent(const Trial &trial) {
  return all_of(trial.inputs, [](const auto &input) {
    std::string now = hashFile(input.first);
    return now.empty() || now == input.second;
  });
}

FailureOr<Records> Records::open(StringRef path, SearchKey key,
                                 ArrayRef<std::string> merged) {
  std::vector<Record> all;
  if (sys::fs::exists(path) && failed(read(path, all)))
    return failure();
  size_t numOwn = all.size();
  for (StringRef other : merged)
    if (failed(read(other, all)))
      return failure();

  Records records;
  records.path = path;
  records.key = std::move(key);
  StringSet<> seen;
  std::string gained;
  for (auto [index, record] : enumerate(all)) {
    if (!seen.insert(record.line).second)
      continue;
    if (index >= numOwn)
      gained += record.line + "\n";
    if (record.key == records.key && isCurrent(record.trial))
      records.trials.push_back(std::move(record.trial));
  }
  if (failed(records.append(gained)))
    return failure();
  return records;
}

/// One write, so that searches can share the file. It starts a new line if a
/// killed one left the last unfinished.
LogicalResult Records::append(StringRef lines) const {
  std::string text = lines.str();
  uint64_t size = 0;
  if (!text.empty() && !sys::fs::file_size(path, size) && size != 0)
    if (auto end = MemoryBuffer::getFileSlice(path, 1, size - 1);
        end && (*end)->getBuffer() != "\n")
      text.insert(0, "\n");

  std::error_code error;
  raw_fd_ostream os(path, error, sys::fs::OF_Append);
  if (!error) {
    os.SetUnbuffered();
    os << text;
    os.close();
    error = os.error();
    os.clear_error();
  }
  if (error)
    return reportError("cannot write '" + path + "': " + error.message());
  return success();
}

void Records::forgetTimeouts(double limit) {
  erase_if(trials, [&](const Trial &trial) {
    return trial.limit > 0 && (limit == 0 || trial.limit < limit);
  });
}

LogicalResult Records::add(Trial trial) {
  trials.push_back(std::move(trial));
  return append(print(key, trials.back()) + "\n");
}
